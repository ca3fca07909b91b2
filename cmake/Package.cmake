# `cpack` in the build folder makes a .deb.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME gputpc)
set(CPACK_PACKAGE_CONTACT "The gputpc project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The gputpc program, its library with C and C++ headers, and a plugin for each back end.")

# Listed here, as dpkg-shlibdeps would also demand what only an optional plugin needs.
string(REGEX MATCH "^[0-9]+" fmt_major ${fmt_VERSION})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.36), libcsv3, libfmt${fmt_major}, libgcc-s1, libgomp1, libstdc++6 (>= 12), libxxhash0")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libamdhip64-5, ocl-icd-libopencl1, openmpi-bin")
include(CPack)
