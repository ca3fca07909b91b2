// The scale of dE/dx for a frame that is processed in parts. It must be the one that the whole frame would give.
#pragma once

#include <functional>

#include "Base/GPUScheduleRunner.h"
#include "Refit/GPUTPCIdentity.h"

namespace gputpc::gpu {

class DEdxScale {
 public:
  // Calls run(DEdxScale&), which goes through all parts and adds their histograms. If that was needed, it calls it again with the scale
  // known.
  template <class Run>
  static void runWithOneScale(FrameParam& frame, bool hasParts, const Run& run)
  {
    DEdxScale first(hasParts && frame.dEdxOfMip == FrameParam::kUnknownScale);
    run(first);
    if (!first.mSum.empty()) {
      frame.dEdxOfMip = ScaleHistogram{{first.mSum.data(), static_cast<uint32_t>(first.mSum.size()), 0}}.peak();
      DEdxScale second(false);
      run(second);
    }
  }

  void add(GPUReconstruction& rec, ScheduleRunner& runner, Span<const uint32_t> histogram)
  {
    if (mIsWanted && histogram.size > 0) {
      std::vector<uint32_t> part(histogram.size);
      runner.fetch(std::span(part), histogram);
      rec.synchronize();
      mSum.resize(part.size());
      std::ranges::transform(mSum, part, mSum.begin(), std::plus());
    }
  }

 private:
  explicit DEdxScale(bool isWanted) : mIsWanted(isWanted) {}

  bool mIsWanted;
  std::vector<uint32_t> mSum;
};

} // namespace gputpc::gpu
