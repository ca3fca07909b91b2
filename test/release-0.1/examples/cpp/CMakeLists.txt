cmake_minimum_required(VERSION 3.25)
project(Reconstruct CXX)

find_package(GPUTPC 0.1 REQUIRED)

add_executable(reconstruct reconstruct.cpp)
target_link_libraries(reconstruct PRIVATE GPUTPC::GPUTPC)
