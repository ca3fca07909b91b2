// Paints digits into the image of the pads. A thread takes a digit. They have been checked, and are of the piece's sectors.
#pragma once

#include "Clusterizer/GPUPadImage.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

struct GPUTPCDigitPainter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Decoding;
  struct Args {
    Span<const gputpc_digit> digits;
    PadImage image;
    Span<uint32_t> repeated; // a counter
    Piece piece;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(args.digits.size)) {
      const gputpc_digit digit = args.digits[i];
      const auto bin = static_cast<int32_t>(digit.time);
      if (!args.piece.has(bin) || digit.adc == 0) {
        continue;
      }
      if (args.image.isUsed[args.piece.stripOf(digit.sector, bin)] == 0) {
        args.image.isUsed[args.piece.stripOf(digit.sector, bin)] = 1;
      }
      const int32_t cell = RowImage<float>(args.image, args.piece, digit.sector, digit.row).cellOf(digit.pad, bin), shift = 16 * (cell % 2);
      const uint32_t earlier = setBits(args.image.words[cell / 2], static_cast<uint32_t>(digit.adc * kStepsPerCount) << shift);
      if ((earlier >> shift & 0xFFFF) != 0 && args.piece.owns(bin)) {
        fetchAdd(args.repeated[0], 1);
      }
    }
  }
};

} // namespace gputpc::gpu
