// Turns a list of clusters into hits, in its order and without a grid. A thread takes an entry.
#pragma once

#include "SectorTracker/GPUTPCRowSorter.h"

namespace gputpc::gpu {

struct GPUTPCListConverter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Conversion;
  struct Args {
    ClusterInput input;
    Span<const uint32_t> listed; // indices in the frame
    Span<Hit<float>> hits;       // out
    int32_t isPicked;            // the input holds only the listed clusters, in that order
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const ClusterInput& input = args.input;
    const int32_t nRows = param.detector.nRows;
    for (const uint32_t entry : GPUitems(args.listed.size)) {
      const uint32_t place = args.isPicked ? entry : args.listed[entry];
      if (param.frame.nativeClusters) {
        const int32_t sectorRow = stretchAround(input.rowStarts, args.listed[entry]);
        args.hits[entry] =
            hitsOf<float>(param, input.maps, input.clusters, static_cast<int32_t>(place), sectorRow / nRows, sectorRow % nRows);
      } else {
        const gputpc_space_point point = input.points[place];
        const int32_t sectorRow = GPUTPCRowSorter::sectorRowOf(param, point);
        args.hits[entry] =
            hitsOf<float>(param, input.maps, input.points, static_cast<int32_t>(place), sectorRow / nRows, sectorRow % nRows);
      }
    }
  }
};

} // namespace gputpc::gpu
