// Embeds the compiled kernels. The build names their files; a format that it could not make is an empty one.
#include "Backends/OpenCL/KernelImages.h"

// clang-format off
#define GPUTPC_EMBED(name, file)                                                           \
  asm(".pushsection .rodata\n.balign 8\n"                                                  \
      #name "Begin: .incbin \"" file "\"\n"                                                \
      #name "End: .byte 0\n.popsection");                                                  \
  extern "C" __attribute__((visibility("hidden"))) const char name##Begin[], name##End[];  \
  std::string_view gputpc::gpu::name() { return {name##Begin, name##End}; }
// clang-format on

GPUTPC_EMBED(spirvImage, GPUTPC_IMAGE_FOLDER "/kernels.spv")
GPUTPC_EMBED(bitcodeImage, GPUTPC_IMAGE_FOLDER "/kernels.bc")
GPUTPC_EMBED(ptxImage, GPUTPC_IMAGE_FOLDER "/kernels.ptx")
