# The install has the layout of the build folder, and names no absolute path of its own, so it can be moved.
if(SKBUILD)
  return() # a wheel has its own layout
endif()
include(CMakePackageConfigHelpers)

get_property(plugins GLOBAL PROPERTY GPUTPC_PLUGINS)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/GPUTPC)

# Libraries outside the system's folders, such as ROCm's or conda's, are still found after the install.
set_target_properties(GPUTPC gputpc ${plugins} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET gputpc APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS GPUTPC EXPORT GPUTPCTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS gputpc)
install(TARGETS gputpc_release_01 DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS ${plugins} DESTINATION ${CMAKE_INSTALL_LIBDIR}/gputpc)
install(DIRECTORY Definitions/gputpc Interface/gputpc TYPE INCLUDE)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/gputpc PATTERN __pycache__ EXCLUDE)

# The library's dependencies are all private, so the exported target is the whole package.
install(EXPORT GPUTPCTargets NAMESPACE GPUTPC:: FILE GPUTPCConfig.cmake DESTINATION ${package_folder})
# The headers stay source compatible, so a release serves a project that asks for any earlier one.
write_basic_package_version_file(GPUTPCConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/GPUTPCConfigVersion.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
