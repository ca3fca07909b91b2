file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gputpc_add_test(interface_test SOURCES ${sources} LIBRARIES GPUTPC gputpc_internal_headers Threads::Threads)
target_compile_definitions(interface_test PRIVATE GPUTPC_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Both save time in compiling.
target_compile_options(interface_test PRIVATE -O0)
gputpc_compile_together(interface_test 8)
