gputpc_add_test(test_backends SOURCES ChainTest.cpp DispatcherTest.cpp FixedInputs.cpp LoaderTest.cpp
                LIBRARIES gputpc_core ${GPUTPC_XXHASH_LIBRARY})
target_sources(test_backends PRIVATE HostProcessTest.cpp JobResourcesTest.cpp MockGPUTest.cpp ThreadPoolTest.cpp
               ${PROJECT_SOURCE_DIR}/Backends/CPU/ThreadPool.cpp ${PROJECT_SOURCE_DIR}/Backends/Forks.cpp
               ${PROJECT_SOURCE_DIR}/Interface/States.cpp)
target_compile_options(test_backends PRIVATE -O0) # which saves time in compiling
gputpc_compile_together(test_backends 0)
target_include_directories(test_backends SYSTEM PRIVATE ${GPUTPC_XXHASH_INCLUDE})
target_compile_definitions(test_backends PRIVATE GPUTPC_STORED_HASHES="${CMAKE_CURRENT_SOURCE_DIR}/hashes.txt")
add_custom_target(renew_hashes COMMAND ${CMAKE_COMMAND} -E env GPUTPC_RENEW_HASHES=1 $<TARGET_FILE:test_backends> --gtest_filter=StoredHashes.*
                  DEPENDS test_backends VERBATIM)

# A program of its own, as the simulation brings OpenMP, which the tests of the host's process must start without.
gputpc_add_test(test_raw_backends SOURCES RawDataTest.cpp LIBRARIES gputpc_core gputpc_simulation ${GPUTPC_XXHASH_LIBRARY})
target_compile_options(test_raw_backends PRIVATE -O0)
target_include_directories(test_raw_backends SYSTEM PRIVATE ${GPUTPC_XXHASH_INCLUDE})

if(TARGET gputpc_opencl)
  target_sources(test_backends PRIVATE OpenCLTest.cpp ${PROJECT_SOURCE_DIR}/Backends/OpenCL/BuildCache.cpp)
  target_include_directories(test_backends SYSTEM PRIVATE ${GPUTPC_OPENCL_BINDINGS} ${OpenCL_INCLUDE_DIR})
  target_link_libraries(test_backends PRIVATE ${OpenCL_LIBRARY})
endif()

set(faulty ${PROJECT_BINARY_DIR}/tests/faulty)
target_compile_definitions(test_backends PRIVATE GPUTPC_FAULTY_PLUGINS="${faulty}")
include_directories(${GPUTPC_INCLUDE_FOLDERS})
foreach(fault LACKS_LIBRARY OTHER_ABI OTHER_KERNELS NO_ENTRY)
  add_library(faulty_${fault} MODULE FaultyPlugin.cpp)
  target_compile_definitions(faulty_${fault} PRIVATE ${fault})
  set_target_properties(faulty_${fault} PROPERTIES OUTPUT_NAME gputpc_cuda LIBRARY_OUTPUT_DIRECTORY $<1:${faulty}/${fault}> SKIP_BUILD_RPATH ON)
  add_dependencies(test_backends faulty_${fault})
endforeach()

# A library that is there when the plugin is linked, and on no path when it is loaded.
add_library(gputpc_absent_runtime SHARED FaultyPlugin.cpp)
set_target_properties(gputpc_absent_runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(faulty_LACKS_LIBRARY PRIVATE LINKER:--no-as-needed)
target_link_libraries(faulty_LACKS_LIBRARY PRIVATE gputpc_absent_runtime)

set(mocks ${PROJECT_BINARY_DIR}/tests/mocks)
target_compile_definitions(test_backends PRIVATE GPUTPC_MOCK_PLUGINS="${mocks}")

# gputpc_add_mock(target file sources...) makes a plugin at that path below the folder of the mocks.
function(gputpc_add_mock target file)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE gputpc_plugin_table ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/Backends/exports.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY $<1:${mocks}/${folder}>)
  add_dependencies(test_backends ${target})
endfunction()

gputpc_add_mock(mock_cuda gputpc_cuda MockGPU.cpp)
if(TARGET gputpc_hip_kernels)
  target_sources(test_backends PRIVATE HIPGateTest.cpp)
  gputpc_add_mock(mock_hip_kernels amd/gputpc_hip_kernels MockGPU.cpp)
  gputpc_add_mock(mock_hip_gate amd/gputpc_hip MockHSA.cpp ${PROJECT_SOURCE_DIR}/Backends/HIP/Gate.cpp)
  target_compile_definitions(mock_hip_gate PRIVATE GPUTPC_ARCHITECTURES="gfx906,gfx90a:xnack-")
  target_include_directories(mock_hip_gate SYSTEM PRIVATE ${GPUTPC_HIP_HEADERS})
endif()
