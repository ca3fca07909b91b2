option(GPUTPC_MPI "Let `gputpc run` share its frames among MPI ranks, where MPI is found" ON)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# All but main() and the command line, so that tests can link it.
add_library(gputpc_program STATIC
  Compress.cpp Console.cpp GivenCollisions.cpp HandOver.cpp Listings.cpp Simulate.cpp
  compare/CommonPlane.cpp compare/Compare.cpp compare/StageComparison.cpp compare/TrackComparison.cpp
  run/EarlierResults.cpp run/EventQueue.cpp run/Instances.cpp run/Interruption.cpp run/Launcher.cpp run/Outcome.cpp run/Placement.cpp
  run/Ranks.cpp run/Report.cpp run/Run.cpp run/Worker.cpp)
target_link_libraries(gputpc_program PUBLIC gputpc_simulation fmt::fmt PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
gputpc_compile_together(gputpc_program 0)

add_executable(gputpc main.cpp CommandLine.cpp)
target_link_libraries(gputpc PRIVATE gputpc_program CLI11::CLI11)
add_dependencies(gputpc gputpc_plugins)

# Optimising these two takes longer than they will ever run.
set_source_files_properties(CommandLine.cpp run/Report.cpp PROPERTIES COMPILE_OPTIONS -O0)

# A module that is loaded only under mpirun, so that the program starts on machines without MPI.
if(GPUTPC_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(GPUTPC_MPI AND MPI_CXX_FOUND)
  add_library(gputpc_mpi MODULE run/MPIMessenger.cpp)
  target_include_directories(gputpc_mpi PRIVATE ${GPUTPC_INCLUDE_FOLDERS})
  target_link_libraries(gputpc_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(gputpc_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gputpc)
  set_property(GLOBAL APPEND PROPERTY GPUTPC_PLUGINS gputpc_mpi)
  add_dependencies(gputpc gputpc_mpi)
endif()
