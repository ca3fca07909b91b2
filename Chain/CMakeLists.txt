file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(gputpc_core PRIVATE ${sources})
