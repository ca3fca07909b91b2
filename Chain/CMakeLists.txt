file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gputpc_core STATIC ${sources})
target_link_libraries(gputpc_core PUBLIC gputpc_base)
