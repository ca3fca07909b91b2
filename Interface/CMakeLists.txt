find_package(nlohmann_json 3.10 REQUIRED)
find_path(GPUTPC_CSV_INCLUDE csv.h REQUIRED)
find_library(GPUTPC_CSV_LIBRARY csv REQUIRED)
find_path(GPUTPC_XXHASH_INCLUDE xxhash.h REQUIRED)
find_library(GPUTPC_XXHASH_LIBRARY xxhash REQUIRED)

# For the project's own users of the headers that are not installed.
add_library(gputpc_internal_headers INTERFACE)
target_include_directories(gputpc_internal_headers INTERFACE ${GPUTPC_INCLUDE_FOLDERS} ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB api_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB file_sources CONFIGURE_DEPENDS ../IO/*.cpp ../IO/checks/*.cpp)
add_library(GPUTPC SHARED ${api_sources} ${file_sources})
add_library(GPUTPC::GPUTPC ALIAS GPUTPC)
target_compile_features(GPUTPC PUBLIC cxx_std_20)
target_include_directories(GPUTPC PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/Definitions>")
target_include_directories(GPUTPC SYSTEM PRIVATE ${GPUTPC_CSV_INCLUDE} ${GPUTPC_XXHASH_INCLUDE})
target_link_libraries(GPUTPC PRIVATE gputpc_core nlohmann_json::nlohmann_json ${GPUTPC_CSV_LIBRARY} ${GPUTPC_XXHASH_LIBRARY})
target_compile_definitions(GPUTPC PRIVATE GPUTPC_VERSION="${PROJECT_VERSION}")

# Most of the time to compile these small files goes to the headers that they share, so each folder is compiled as one.
# Names in their unnamed namespaces must therefore differ.
set_source_files_properties(${api_sources} PROPERTIES UNITY_GROUP api)
set_source_files_properties(${file_sources} PROPERTIES UNITY_GROUP files)
set_target_properties(GPUTPC PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")

# Before 1.0 each minor release may change the C++ ABI.
set(soversion ${PROJECT_VERSION_MAJOR})
if(PROJECT_VERSION_MAJOR EQUAL 0)
  string(APPEND soversion .${PROJECT_VERSION_MINOR})
endif()
set_target_properties(GPUTPC PROPERTIES OUTPUT_NAME gputpc VERSION ${PROJECT_VERSION} SOVERSION ${soversion})
# Worker threads of the plugins outlive a host's dlclose.
target_link_options(GPUTPC PRIVATE LINKER:-z,nodelete)
add_dependencies(GPUTPC gputpc_plugins)
