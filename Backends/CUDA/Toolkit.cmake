# Enables CUDA for the CUDA plugin and for HIP on NVIDIA GPUs, if there is a toolkit.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for the T4, A100, L40 and H100 and their kin, and PTX that the driver compiles for later GPUs.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 89-real 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  # CMake 3.25.1 does not know nvcc's flag for C++20, so it must not choose one.
  set(CMAKE_CUDA_STANDARD_DEFAULT "")
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
endif()
