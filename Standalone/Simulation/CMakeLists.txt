find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(gputpc_simulation STATIC Cases.cpp Chamber.cpp Field.cpp Generator.cpp PageBlocks.cpp Pages.cpp Readout.cpp Simulation.cpp Transport.cpp)
target_link_libraries(gputpc_simulation PUBLIC GPUTPC gputpc_internal_headers PRIVATE fmt::fmt OpenMP::OpenMP_CXX)
set_source_files_properties(Field.cpp Readout.cpp Transport.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
gputpc_compile_together(gputpc_simulation 0)
