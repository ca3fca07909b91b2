find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(gputpc_cpu_host OBJECT CPUBackend.cpp)
target_link_libraries(gputpc_cpu_host PUBLIC OpenMP::OpenMP_CXX)

gputpc_kernel_groups(groups CPUKernel Backends/CPU/CPUKernelEntries.h cpp)

# One library for each instruction set: in a common one the linker would mix their inline functions.
function(gputpc_add_cpu_plugin variant)
  gputpc_add_plugin(cpu_${variant} ${groups})
  target_link_libraries(gputpc_cpu_${variant} PRIVATE gputpc_cpu_host)
  target_compile_options(gputpc_cpu_${variant} PRIVATE $<$<CONFIG:>:-O2> ${ARGN})
endfunction()

if(GPUTPC_CPU_BASELINE)
  gputpc_add_cpu_plugin(baseline)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  if(GPUTPC_CPU_AVX2)
    gputpc_add_cpu_plugin(avx2 -march=x86-64-v3)
  endif()
  if(GPUTPC_CPU_AVX512)
    gputpc_add_cpu_plugin(avx512 -march=x86-64-v4)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND GPUTPC_CPU_NEON)
  gputpc_add_cpu_plugin(neon -DGPUTPC_NEON_LANES)
endif()
