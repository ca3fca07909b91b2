// A cluster in the image's units, and how it is packed.
#pragma once

#include "Clusterizer/GPUChargePeaks.h"
#include "Clusterizer/GPUMoments.h"
#include "Definitions/GPUPackedCluster.h"

namespace gputpc::gpu {

template <class F>
GPUdi() Mask<F> isAboveNoise(const RowCharges<F>& row, const FinderTask& task, const ChargePeak<F>& summit, F charge)
{
  return charge > task.settings.clusterOverNoise * row.responseOf(summit.topPad()).noise;
}

template <class F>
struct Blob {
  using I = Int<F>;
  SpotOf<F> centre, widths2; // the first from the highest peak
  F charge, height;
  I flags;

  GPUdi() static Blob of(const PeakShare<F>& sums, F height)
  {
    constexpr float kNotableShare = 0.05F; // of contested charge
    const F charge = sums.moments.q, perCharge = 1 / max(charge, F(kTiny));
    const SpotOf<F> centre{sums.moments.p * perCharge, sums.moments.b * perCharge};
    return {centre,
            {sums.moments.pp * perCharge - square(centre.pad), sums.moments.bb * perCharge - square(centre.bin)},
            charge,
            height,
            flagIf(sums.contestedInPad > kNotableShare * charge, GPUTPC_CLUSTER_SPLIT_PAD) |
                flagIf(sums.contestedInTime > kNotableShare * charge, GPUTPC_CLUSTER_SPLIT_TIME)};
  }

  GPUdi() PackedCluster<F> packed(const ChargePeak<F>& summit, I pads, int32_t timeBins) const
  {
    constexpr int32_t kWidthSteps = 32, kEdgePads = 2; // the first is the unit of gputpc_cluster
    const auto place = [](I whole, F fine, I cells) {
      return min(max(whole * kPlaceSteps + toInt(nearestWhole(fine * kPlaceSteps)), I(0)), (cells - 1) * kPlaceSteps);
    };
    const auto width = [](F width2) { return toInt(min(sqrt(max(width2, F(0))) * kWidthSteps + 0.5F, F(255))); };
    const auto counts = [](F steps) { return toInt(clamp(steps * (1.F / kStepsPerCount) + 0.5F, 1, 65535)); };
    const I pad = summit.topPad(), sigmaPad = width(widths2.pad), sigmaTime = width(widths2.bin);
    const I allFlags = flags | flagIf(pad < kEdgePads || pad >= pads - kEdgePads, GPUTPC_CLUSTER_EDGE) |
                       flagIf(sigmaPad == 0 || sigmaTime == 0, GPUTPC_CLUSTER_SINGLE);
    return {place(summit.topBin(), centre.bin, I(timeBins)) | allFlags << 24,
            place(pad, centre.pad, pads) | sigmaTime << 16 | sigmaPad << 24, counts(min(height, charge)) | counts(charge) << 16};
  }

  GPUdi() static I flagIf(Mask<F> holds, int32_t flag) { return select(holds, I(flag), I(0)); }
};

} // namespace gputpc::gpu
