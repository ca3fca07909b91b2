# The host code of the chain, of its stages and of the detector's description.
set(folders Chain Detector Clusterizer SectorTracker Merger Refit Vertexer Compression)
list(TRANSFORM folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${folders})
add_library(gputpc_core STATIC ${sources})
target_link_libraries(gputpc_core PUBLIC gputpc_base)
gputpc_compile_together(gputpc_core 0)
