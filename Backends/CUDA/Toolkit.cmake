# Enables CUDA for the CUDA plugin and for HIP on NVIDIA GPUs, if there is a toolkit.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Hopper, and PTX that the driver compiles for any other GPU from Turing on.
    set(CMAKE_CUDA_ARCHITECTURES 90-real 75-virtual)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  # CMake 3.25.1 does not know nvcc's flag for C++20, so it must not choose one.
  set(CMAKE_CUDA_STANDARD_DEFAULT "")
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
endif()
