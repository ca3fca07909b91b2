// One tile of a row's image in shared memory: its calibrated charges, and the list of their peaks.
// Places count pads and time bins from the tile's corner.
#pragma once

#include "Clusterizer/GPUClusterizerSettings.h"
#include "Clusterizer/GPUPadImage.h"
#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

// A place or a step in a row's image, in pads and time bins.
struct Spot {
  float pad, bin;

  GPUdi() Spot operator+(Spot other) const { return {pad + other.pad, bin + other.bin}; }
  GPUdi() Spot operator-(Spot other) const { return {pad - other.pad, bin - other.bin}; }
  GPUdi() Spot operator*(float factor) const { return {pad * factor, bin * factor}; }
};

struct Cell {
  int32_t pad, bin;

  GPUdi() Spot spot() const { return {toFloat(pad), toFloat(bin)}; }
};

struct TileMemory {
  static constexpr int32_t kPads = kCorePads + 2 * kMarginPads, kBins = kCoreBins + 2 * kMarginBins;
  static constexpr int32_t kBands = 4, kBandBins = kBins / kBands; // a thread runs along one pad of one band
  static constexpr int32_t kMarkWords = kPads / 32 + 1;
  static constexpr int32_t kMostPeaks = 2048; // one in seven cells

  uint16_t charge[kBins * kPads + 2 * kLanePadding]; // lanes read beyond both ends
  uint16_t filledBins[kBands][kPads];
  uint32_t peakMarks[kBins * kMarkWords]; // a bit per cell
  uint16_t peaksBefore[kBins + 1];
  // The peaks, which no neighbouring cell exceeds, by time bin and pad.
  // A parent is the higher peak whose cluster it belongs to, or itself.
  uint16_t peakPad[kMostPeaks + kLanePadding], peakParent[kMostPeaks];
  uint8_t peakBin[kMostPeaks];
  uint32_t firstSlot; // of the tile's clusters in the output

  GPUdi() static int32_t cellOf(int32_t pad, int32_t bin) { return static_cast<int32_t>(kLanePadding) + bin * kPads + pad; }
};

// What the calibration says of the pads of one row.
struct PadResponse {
  Maps maps;
  int32_t first, lastPad; // the first is the row's start in the maps
  float usualNoise;

  GPUdi() PadResponse(Param param, const Maps& all, int32_t sector, int32_t row)
      : maps(all),
        first((sector * param.detector.nRows + row) * param.detector.mostPads),
        lastPad(param.detector.mostPads - 1),
        usualNoise(param.detector.readout.noise)
  {
  }
  // 0 for a dead pad.
  template <class F>
  GPUdi() F gain(Int<F> pad) const
  {
    const F factor = maps.padGain.size > 0 ? gather(maps.padGain, first + min(pad, Int<F>(lastPad))) : F(1);
    return maps.deadPads.size > 0 ? select(gather(maps.deadPads, first + min(pad, Int<F>(lastPad))) != 0, F(0), factor) : factor;
  }
  // Before the gain, in steps.
  template <class F>
  GPUdi() F noise(Int<F> pad) const
  {
    return kStepsPerCount * (maps.padNoise.size > 0 ? gather(maps.padNoise, first + min(pad, Int<F>(lastPad))) : F(usualNoise));
  }
};

// Its lanes take neighbouring pads.
struct ChargeTile {
  GPUsharedref() TileMemory& memory;
  RowImage image;
  PadResponse response;
  int32_t sector, row;
  int32_t firstPad, firstBin; // of the corner, in the row

  // The row's pads, and enough empty ones for any cluster's window.
  GPUdi() int32_t width() const { return min(2 * image.wordsInBin - firstPad + kMarginPads, TileMemory::kPads); }
  GPUdi() int32_t charge(int32_t pad, int32_t bin) const { return memory.charge[TileMemory::cellOf(pad, bin)]; }
  template <class F>
  GPUdi() Int<F> chargesFrom(int32_t pad, int32_t bin) const
  {
    return Lanes<F>::load(&memory.charge[TileMemory::cellOf(pad, bin)]);
  }
  template <class F>
  GPUdi() F noiseAt(Int<F> pad) const
  {
    return response.noise<F>(firstPad + pad) * response.gain<F>(firstPad + pad);
  }

  GPUdi() Cell peak(int32_t index) const { return {memory.peakPad[index], memory.peakBin[index]}; }
  GPUdi() int32_t heightOf(Cell top) const { return charge(top.pad, top.bin); }
  GPUdi() int32_t peaksBefore(int32_t bin) const { return memory.peaksBefore[clamp(bin, 0, TileMemory::kBins)]; }
  // Calls visit(index) in the order of the list, also for `centre` itself.
  template <class F, class Visit>
  GPUdi() void forEachPeakNear(Cell centre, int32_t reach, Visit visit) const
  {
    const int32_t end = peaksBefore(centre.bin + reach + 1);
    for (int32_t first = peaksBefore(centre.bin - reach); first < end; first += kLanes<F>) {
      const Int<F> pads = Lanes<F>::load(&memory.peakPad[first]) - centre.pad;
      for (const int32_t i : lanesOf(abs(pads) <= reach && Lanes<F>::indices() < end - first)) {
        visit(first + i);
      }
    }
  }

  // The steps below are those of the whole block, with a barrier after each.

  // A pulse leaves the share `tail` of each sample in the next one:  charge[t] = gain (sample[t] - tail sample[t - 1]) / (1 - tail).
  template <class F>
  GPUdi() void load(int32_t pad, int32_t band, float overNoise, float tail) const
  {
    const int32_t first = band * TileMemory::kBandBins, end = first + TileMemory::kBandBins;
    const bool isInRow = firstPad + pad >= 0 && firstPad + pad < 2 * image.wordsInBin;
    const int32_t source = isInRow ? firstPad + pad : 0;
    const F gain = response.gain<F>(Lanes<F>::indices() + source) * (isInRow ? 1 / (1 - tail) : 0);
    const F threshold = overNoise * response.noise<F>(Lanes<F>::indices() + source);
    F before = toFloat(Lanes<F>::load(image.cellsFrom(source, firstBin + first - 1)));
    Int<F> filled = 0;
    for (int32_t bin = first; bin < end; bin++) {
      const F sample = toFloat(Lanes<F>::load(image.cellsFrom(source, firstBin + bin))), prompt = fma(F(-tail), before, sample);
      const Int<F> steps = toInt(select(prompt > threshold, min(fma(prompt, gain, F(0.5F)), F(65535)), F(0)));
      Lanes<F>::store(&memory.charge[TileMemory::cellOf(pad, bin)], steps);
      filled += min(steps, Int<F>(1));
      before = sample;
    }
    Lanes<F>::store(&memory.filledBins[band][pad], filled);
  }

  // Of two equal neighbours, the later one is the peak. A pad that has charge in over half of the tile's bins is noisy,
  // and a peak on it needs charge on a pad beside it.
  template <class F>
  GPUdi() void markPeaks(int32_t pad, int32_t band, float overNoise) const
  {
    if (firstPad + pad < 0 || firstPad + pad >= image.pads) {
      return;
    }
    const Int<F> pads = Lanes<F>::indices() + pad;
    Int<F> filled = 0;
    for (int32_t i = 0; i < TileMemory::kBands; i++) {
      filled += Lanes<F>::load(&memory.filledBins[i][pad]);
    }
    const Int<F> leastBeside = oneIf<F>(2 * filled > TileMemory::kBins);
    const Int<F> least =
        select(pads > 0 && pads < TileMemory::kPads - 1, toInt(min(overNoise * noiseAt<F>(pads), F(65535))), Int<F>(65535));
    const auto highestOfThree = [&](int32_t bin) {
      return max(max(chargesFrom<F>(pad - 1, bin), chargesFrom<F>(pad, bin)), chargesFrom<F>(pad + 1, bin));
    };
    const int32_t first = max(band * TileMemory::kBandBins, 1), end = min((band + 1) * TileMemory::kBandBins, TileMemory::kBins - 1);
    Int<F> before = highestOfThree(first - 1);
    for (int32_t bin = first; bin < end; bin++) {
      const Int<F> left = chargesFrom<F>(pad - 1, bin), own = chargesFrom<F>(pad, bin), right = chargesFrom<F>(pad + 1, bin);
      const Mask<F> isPeak =
          own >= max(before, left) && own > max(max(highestOfThree(bin + 1), right), least) && left + right >= leastBeside;
      if (kLanes < F >> 1 || any(isPeak)) {
        addInBlock(memory.peakMarks[bin * TileMemory::kMarkWords + pad / 32], lanesOf(isPeak).bits << pad % 32);
      }
      before = max(max(left, own), right);
    }
  }

  GPUdi() void countPeaks(int32_t bin) const
  {
    int32_t count = 0;
    for (int32_t word = 0; word < TileMemory::kMarkWords; word++) {
      count += countBits(memory.peakMarks[bin * TileMemory::kMarkWords + word]);
    }
    memory.peaksBefore[bin + 1] = static_cast<uint16_t>(count);
  }

  // For one thread. Returns the number of peaks that find no room.
  GPUdi() int32_t sumPeakCounts() const
  {
    int32_t sum = 0;
    memory.peaksBefore[0] = 0;
    for (int32_t bin = 1; bin <= TileMemory::kBins; bin++) {
      sum += memory.peaksBefore[bin];
      memory.peaksBefore[bin] = static_cast<uint16_t>(min(sum, TileMemory::kMostPeaks));
    }
    return max(sum - TileMemory::kMostPeaks, 0);
  }

  GPUdi() void listPeaks(int32_t bin) const
  {
    int32_t index = peaksBefore(bin);
    const int32_t end = peaksBefore(bin + 1);
    for (int32_t word = 0; index < end; word++) {
      for (const int32_t i : bitsIn(memory.peakMarks[bin * TileMemory::kMarkWords + word])) {
        if (index < end) {
          memory.peakPad[index] = static_cast<uint16_t>(32 * word + i), memory.peakBin[index] = static_cast<uint8_t>(bin);
          index++;
        }
      }
    }
  }
};

} // namespace gputpc::gpu
