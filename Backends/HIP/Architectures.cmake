# Sets hip_architectures: those of GPUTPC_HIP_ARCHITECTURES or, for `auto`, those of the common GPUs that this hipcc can compile for.
set(hip_architectures ${GPUTPC_HIP_ARCHITECTURES})
if(GPUTPC_HIP_ARCHITECTURES STREQUAL auto)
  if(NOT GPUTPC_HIPCC_PROBED STREQUAL GPUTPC_HIPCC)
    set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe.hip)
    file(WRITE ${probe} "__attribute__((device)) void probe() {}\n")
    set(known "")
    # MI50, MI100, MI200, MI300, and RDNA 2, 3 and 4.
    foreach(architecture gfx906 gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1101 gfx1200 gfx1201)
      execute_process(COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${GPUTPC_HIPCC} --offload-arch=${architecture} --cuda-device-only
                              -c ${probe} -o ${probe}.o
                      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
      if(NOT failed)
        list(APPEND known ${architecture})
      endif()
    endforeach()
    set(GPUTPC_HIPCC_ARCHITECTURES "${known}" CACHE INTERNAL "")
    if(known)
      set(GPUTPC_HIPCC_PROBED ${GPUTPC_HIPCC} CACHE INTERNAL "")
    endif()
  endif()
  set(hip_architectures ${GPUTPC_HIPCC_ARCHITECTURES})
endif()
message(STATUS "gputpc: HIP code for ${hip_architectures}")
