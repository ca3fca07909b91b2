# The C++ example in a project that fetches gputpc from the git URL in GPUTPC_URL.
cmake_minimum_required(VERSION 3.25)
project(Fetching CXX)

include(FetchContent)
FetchContent_Declare(GPUTPC GIT_REPOSITORY ${GPUTPC_URL} GIT_TAG ${GPUTPC_TAG})
FetchContent_MakeAvailable(GPUTPC)

add_executable(reconstruct ${gputpc_SOURCE_DIR}/examples/cpp/reconstruct.cpp)
target_link_libraries(reconstruct PRIVATE GPUTPC::GPUTPC)
