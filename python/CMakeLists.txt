# The compiled part of the Python package. pip turns this on and lays the install component "python" over gputpc/.
option(GPUTPC_PYTHON "Build the Python extension; needs nanobind" OFF)
if(NOT GPUTPC_PYTHON)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(gputpc_python NB_SUPPRESS_WARNINGS bindings/Descriptions.cpp bindings/Module.cpp)
target_link_libraries(gputpc_python PRIVATE GPUTPC gputpc_internal_headers)
set_target_properties(gputpc_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH "$ORIGIN/lib")

add_custom_target(gputpc_python_package)
add_dependencies(gputpc_python_package gputpc_python gputpc)

# The build folder gets the whole package too, as links to the sources. scripts/common.sh points a Python at it.
if(NOT SKBUILD)
  set(package ${CMAKE_CURRENT_BINARY_DIR}/package/gputpc)
  set_target_properties(gputpc_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)
  file(MAKE_DIRECTORY ${package})
  file(GLOB parts CONFIGURE_DEPENDS gputpc/[a-z_][a-z]* gputpc/__*.py)
  foreach(part ${parts} ${PROJECT_BINARY_DIR}/bin)
    cmake_path(GET part FILENAME name)
    file(CREATE_LINK ${part} ${package}/${name} SYMBOLIC)
  endforeach()
endif()

get_property(plugins GLOBAL PROPERTY GPUTPC_PLUGINS)
if(SKBUILD)
  set_target_properties(gputpc PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
  set_target_properties(gputpc ${plugins} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# A wheel cannot hold the links of a versioned library, so the library goes in under the one name that the loader asks for.
set(only_in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS gputpc_python DESTINATION gputpc ${only_in_wheel})
install(FILES $<TARGET_FILE:GPUTPC> RENAME $<TARGET_SONAME_FILE_NAME:GPUTPC> DESTINATION gputpc/lib ${only_in_wheel})
install(TARGETS ${plugins} DESTINATION gputpc/lib/gputpc ${only_in_wheel})
install(TARGETS gputpc DESTINATION gputpc/bin ${only_in_wheel})
