// From samples to charges, which all steps of the finder compute as they read. Both count in the image's steps.
// A pulse leaves the share `tail` of each sample in the next one:  charge[t] = gain (sample[t] - tail sample[t - 1]) / (1 - tail).
#pragma once

#include "Clusterizer/GPUClusterizerSettings.h"
#include "Clusterizer/GPUPadImage.h"
#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

// A place or a step in a row's image, in pads and time bins.
template <class F>
struct SpotOf {
  F pad, bin;

  GPUdi() SpotOf operator+(SpotOf other) const { return {pad + other.pad, bin + other.bin}; }
  GPUdi() SpotOf operator-(SpotOf other) const { return {pad - other.pad, bin - other.bin}; }
  GPUdi() SpotOf operator*(F factor) const { return {pad * factor, bin * factor}; }
};
using Spot = SpotOf<float>;

struct Cell {
  int32_t pad, bin;

  GPUdi() Cell operator-(Cell other) const { return {pad - other.pad, bin - other.bin}; }
  GPUdi() Spot spot() const { return {toFloat(pad), toFloat(bin)}; }
  GPUdi() int32_t size() const { return max(abs(pad), abs(bin)); }
};

// What the calibration says of one pad.
template <class F>
struct PadResponse {
  F gain;      // over 1 - tail; 0 for a dead pad
  F threshold; // before the gain
  F noise;     // after it

  GPUdi() F chargeOf(F sample, F before, float tail) const
  {
    const F prompt = fma(F(-tail), before, sample);
    return select(prompt > threshold, prompt * gain, F(0));
  }
};

// All that the finder reads of a piece.
struct Readings {
  PadImage image;
  Maps maps;
};
struct FinderTask {
  Piece piece;
  int32_t timeBins;
  ClusterizerSettings settings;
};

template <class F>
struct RowCharges {
  using I = Int<F>;
  Param param;
  const Maps& maps;
  RowImage<F> image;
  I row, firstInMaps;
  float tail, cellOverNoise;

  GPUdi() RowCharges(Param all, const Readings& readings, const FinderTask& task, I sector, I iRow)
      : param(all),
        maps(readings.maps),
        image(readings.image, task.piece, sector, iRow),
        row(iRow),
        firstInMaps((sector * all.detector.nRows + iRow) * all.detector.mostPads),
        tail(all.detector.readout.tail),
        cellOverNoise(task.settings.cellOverNoise)
  {
  }

  GPUdi() PadResponse<F> responseOf(I pad) const
  {
    const I index = firstInMaps + clamp(pad, 0, param.detector.mostPads - 1);
    F gain = maps.padGain.size > 0 ? gather(maps.padGain, index) : F(1);
    gain = maps.deadPads.size > 0 ? select(gather(maps.deadPads, index) != 0, F(0), gain) : gain;
    const F noise = kStepsPerCount * (maps.padNoise.size > 0 ? gather(maps.padNoise, index) : F(param.detector.readout.noise));
    return {gain * (1 / (1 - tail)), cellOverNoise * noise, gain * noise};
  }

  GPUdi() F at(I pad, I bin) const
  {
    return responseOf(pad).chargeOf(toFloat(image.at(pad, bin)), tail > 0 ? toFloat(image.at(pad, bin - 1)) : F(0), tail);
  }

  // The squared widths of a radial track's cluster. A continuous frame does not tell the drift, so it is always that of a usual track.
  GPUdi() SpotOf<F> usualWidths2() const
  {
    constexpr float kShareOfDrift = 0.6F, kLeast = 1.F / 12; // the second is the variance of one cell
    const float drift = kShareOfDrift * param.detector.halfLength;
    return {max(param.detector.readout.padWidth2, kLeast) + param.detector.gas.diffusionT2 * drift / square(rowAt(param, row).padWidth),
            max(param.detector.readout.timeWidth2, kLeast) + param.detector.gas.diffusionL2 * drift * square(param.frame.binsPerCm)};
  }
};

} // namespace gputpc::gpu
