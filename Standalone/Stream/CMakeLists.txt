# For Standalone/benchmark.py; it is not installed.
add_executable(gputpc-stream Stream.cpp)
target_link_libraries(gputpc-stream PRIVATE GPUTPC)
