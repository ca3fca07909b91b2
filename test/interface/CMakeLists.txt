file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gputpc_add_test(interface_test SOURCES ${sources} LIBRARIES GPUTPC gputpc_internal_headers Threads::Threads)
target_compile_definitions(interface_test PRIVATE GPUTPC_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Both save time in compiling.
target_compile_options(interface_test PRIVATE -O0)
set_target_properties(interface_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
