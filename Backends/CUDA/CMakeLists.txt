if(NOT CUDAToolkit_FOUND)
  gputpc_skip_plugin(CUDA "nvcc 12 or later was not found")
endif()

gputpc_kernel_groups(groups DeviceKernel Backends/CUDA/DeviceKernelEntries.h cu)
add_library(gputpc_nvcc_kernels OBJECT ${groups} DeviceScan.cu)
# Warning 554 is about the conversion of a Span<const T> to itself.
target_compile_options(gputpc_nvcc_kernels PRIVATE --expt-relaxed-constexpr --diag-suppress=554 --fmad=false --prec-div=true --prec-sqrt=true --ftz=false)
# The static runtime opens the driver only when it is first called.
target_link_libraries(gputpc_nvcc_kernels PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
list(JOIN CMAKE_CUDA_ARCHITECTURES , built)
target_compile_definitions(gputpc_nvcc_kernels INTERFACE GPUTPC_ARCHITECTURES="${built}")

if(GPUTPC_CUDA)
  gputpc_add_plugin(cuda StreamBackend.cpp)
  target_link_libraries(gputpc_cuda PRIVATE gputpc_nvcc_kernels gputpc_launch_shape)
endif()
