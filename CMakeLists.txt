cmake_minimum_required(VERSION 3.25)
project(GPUTPC VERSION 0.2.0 DESCRIPTION "TPC track reconstruction on CPUs and GPUs" LANGUAGES C CXX)

include(cmake/Options.cmake)
include(cmake/CompilerFlags.cmake)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(Base)
add_subdirectory(Chain)
add_subdirectory(Backends)
add_subdirectory(IO)
add_subdirectory(Interface)
add_subdirectory(Standalone)
add_subdirectory(python)

if(GPUTPC_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()

include(cmake/Install.cmake OPTIONAL)
