find_package(OpenMP REQUIRED COMPONENTS CXX)
gputpc_add_test(program_tests SOURCES BuiltInDetectorsTest.cpp CompareTest.cpp RunTest.cpp SimulationTest.cpp LIBRARIES gputpc_program OpenMP::OpenMP_CXX)
target_compile_options(program_tests PRIVATE -O0) # which saves time in compiling
gputpc_compile_together(program_tests 0)

# The end-to-end tests start the program as a user does, and read its files with NumPy.
find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "gputpc: no end-to-end tests of the program, as Python is missing")
  return()
endif()

set(topics benchmark commands compare compress faults layout output physics resume run simulate srun)
if(TARGET gputpc_mpi)
  find_program(GPUTPC_MPIRUN mpirun)
endif()
if(TARGET gputpc_mpi AND GPUTPC_MPIRUN)
  list(APPEND topics mpi)
else()
  message(STATUS "gputpc: no tests with several ranks, as MPI is missing or off")
endif()

foreach(topic ${topics})
  add_test(NAME program.${topic} COMMAND Python3::Interpreter -B -m unittest -v test_${topic} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(program.${topic} PROPERTIES TIMEOUT 900 ENVIRONMENT "GPUTPC_PROGRAM=$<TARGET_FILE:gputpc>;GPUTPC_MPIRUN=${GPUTPC_MPIRUN}")
endforeach()
set_tests_properties(program.benchmark PROPERTIES LABELS slow)
