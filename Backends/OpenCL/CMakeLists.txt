find_package(OpenCL QUIET)
find_path(GPUTPC_OPENCL_BINDINGS CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
# Debian's PoCL reads the bitcode of LLVM 15 and older.
find_program(GPUTPC_OPENCL_CLANG clang-15)
find_program(GPUTPC_LLVM_SPIRV llvm-spirv-15)
find_file(GPUTPC_LIBCLC_NVPTX nvptx64--nvidiacl.bc PATHS /usr/lib/clc /usr/lib64/clc /usr/share/clc)
if(NOT OpenCL_FOUND OR NOT GPUTPC_OPENCL_BINDINGS OR NOT GPUTPC_OPENCL_CLANG)
  gputpc_skip_plugin(OPENCL "the OpenCL loader, CL/opencl.hpp or clang-15 was not found")
endif()

list(TRANSFORM GPUTPC_INCLUDE_FOLDERS PREPEND -I OUTPUT_VARIABLE includes)
set(source ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.clcpp)
set(images ${CMAKE_CURRENT_BINARY_DIR}/kernels)

# The warning about the assembler names in Kernels.clcpp has no switch of its own. The host compiler warns of the rest.
function(gputpc_compile_opencl output)
  cmake_path(GET output FILENAME name)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d VERBATIM COMMENT "Building OpenCL image ${name}"
    COMMAND ${GPUTPC_OPENCL_CLANG} -cl-std=CLC++2021 -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt -w
            ${includes} ${ARGN} -MD -MF ${output}.d ${source} -o ${output})
endfunction()

function(gputpc_omit_image output reason)
  if(GPUTPC_OPENCL STREQUAL REQUIRED)
    message(FATAL_ERROR "GPUTPC_OPENCL is REQUIRED, but there is ${reason}")
  endif()
  message(STATUS "gputpc: the OpenCL plugin has ${reason}")
  add_custom_command(OUTPUT ${output} COMMAND ${CMAKE_COMMAND} -E touch ${output} VERBATIM)
endfunction()

gputpc_compile_opencl(${images}.bc --target=spir64 -O2 -emit-llvm -c)

if(GPUTPC_LLVM_SPIRV)
  # llvm-spirv-15 makes invalid SPIR-V of optimised code. The driver optimises it.
  gputpc_compile_opencl(${images}.spv.bc --target=spir64 -O0 -Xclang -disable-O0-optnone -emit-llvm -c)
  add_custom_command(OUTPUT ${images}.spv DEPENDS ${images}.spv.bc VERBATIM
                     COMMAND ${GPUTPC_LLVM_SPIRV} --spirv-max-version=1.2 ${images}.spv.bc -o ${images}.spv)
else()
  gputpc_omit_image(${images}.spv "no SPIR-V, as llvm-spirv-15 was not found")
endif()

if(GPUTPC_LIBCLC_NVPTX)
  # NVIDIA's driver 580 unrolls a loop again that clang has unrolled, and miscounts its turns, so that it hardly ends.
  gputpc_compile_opencl(${images}.ptx --target=nvptx64-nvidia-nvcl -march=sm_70 -O2 -mllvm -inline-threshold=10000 -mllvm -unroll-runtime=false -S
                        -Xclang -cl-ext=+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables
                        -Xclang -mlink-builtin-bitcode -Xclang ${GPUTPC_LIBCLC_NVPTX})
else()
  gputpc_omit_image(${images}.ptx "no PTX, as libclc-15 was not found")
endif()

set_source_files_properties(KernelImages.cpp PROPERTIES OBJECT_DEPENDS "${images}.bc;${images}.spv;${images}.ptx"
                                                        COMPILE_DEFINITIONS GPUTPC_IMAGE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
gputpc_add_plugin(opencl OpenCLBackend.cpp OpenCLProgram.cpp BuildCache.cpp KernelImages.cpp)
target_include_directories(gputpc_opencl SYSTEM PRIVATE ${GPUTPC_OPENCL_BINDINGS})
target_link_libraries(gputpc_opencl PRIVATE OpenCL::OpenCL gputpc_launch_shape)
