set(rocm $ENV{ROCM_PATH} /opt/rocm)
find_path(GPUTPC_HIP_HEADERS hip/hip_runtime_api.h HINTS ${rocm} PATH_SUFFIXES include)
if(NOT GPUTPC_HIP_HEADERS)
  gputpc_skip_plugin(HIP "HIP's headers were not found")
endif()

if(GPUTPC_HIP_PLATFORM STREQUAL nvidia)
  if(NOT TARGET gputpc_nvcc_kernels)
    gputpc_skip_plugin(HIP "nvcc was not found")
  endif()
  # On NVIDIA's GPUs, HIP's device compiler is nvcc.
  set(device_code gputpc_nvcc_kernels)
  set(platform __HIP_PLATFORM_NVIDIA__)
elseif(GPUTPC_HIP_PLATFORM STREQUAL amd)
  find_program(GPUTPC_HIPCC hipcc HINTS ${rocm} PATH_SUFFIXES bin)
  find_library(GPUTPC_HIP_RUNTIME amdhip64 HINTS ${rocm} PATH_SUFFIXES lib)
  find_path(GPUTPC_ROCPRIM_HEADERS rocprim/rocprim.hpp HINTS ${rocm} PATH_SUFFIXES include)
  if(NOT GPUTPC_HIPCC OR NOT GPUTPC_HIP_RUNTIME OR NOT GPUTPC_ROCPRIM_HEADERS)
    gputpc_skip_plugin(HIP "hipcc, libamdhip64 or rocPRIM was not found")
  endif()

  # hipcc is called directly, since CMake's own HIP language does not find Debian's ROCm.
  list(TRANSFORM GPUTPC_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
  list(TRANSFORM GPUTPC_INCLUDE_FOLDERS PREPEND -I OUTPUT_VARIABLE includes)
  gputpc_kernel_groups(groups DeviceKernel Backends/CUDA/DeviceKernelEntries.h hip)
  foreach(source ${groups} ${CMAKE_CURRENT_SOURCE_DIR}/DeviceScan.hip)
    cmake_path(GET source STEM name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM COMMENT "Building HIP object ${name}.o"
      COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${GPUTPC_HIPCC} -std=c++20 -O2 -fPIC -fvisibility=hidden ${architectures} ${includes}
              -ffp-contract=off -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-flush-denormals-to-zero
              -MD -MF ${object}.d -c ${source} -o ${object})
    list(APPEND objects ${object})
  endforeach()
  set(device_code ${GPUTPC_HIP_RUNTIME})
  set(platform __HIP_PLATFORM_AMD__)
else()
  message(FATAL_ERROR "GPUTPC_HIP_PLATFORM must be amd or nvidia, not ${GPUTPC_HIP_PLATFORM}")
endif()

gputpc_add_plugin(hip ../CUDA/StreamBackend.cpp ${objects})
target_compile_definitions(gputpc_hip PRIVATE ${platform})
target_include_directories(gputpc_hip SYSTEM PRIVATE ${GPUTPC_HIP_HEADERS})
target_link_libraries(gputpc_hip PRIVATE ${device_code} gputpc_launch_shape)
