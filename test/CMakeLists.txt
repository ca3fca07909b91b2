find_package(GTest)
if(NOT TARGET GTest::gmock)
  message(STATUS "gputpc: no tests, as GoogleTest or GoogleMock is missing")
  return()
endif()
include(GoogleTest)

# Like the program, the tests find the plugins in ../lib/gputpc.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# gputpc_add_test(name SOURCES ... [LIBRARIES ...]): a GoogleTest program, each of whose tests CTest runs on its own.
function(gputpc_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${GPUTPC_INCLUDE_FOLDERS})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_dependencies(${name} gputpc_plugins)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES)
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
