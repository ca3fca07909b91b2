// How a track sees its collision. On side s = +1 or -1, a later collision looks like one that is nearer to the pads:
// a track measures only the apparent time  w = t - s z,  where t is the collision's time as a drift length.
//
//        z ^   \   /           The tracks of side A tell the line  t - z = w_A,  and those of side C  t + z = w_C.
//          |    \ /            The collision lies where the two cross.
//          |     o
//          |  A / \ C
//          +-----------> t
#pragma once

#include "Definitions/GPUBins.h"
#include "Detector/GPUGas.h"
#include "Detector/GPUGeometry.h"
#include "Vertexer/GPUVertexSettings.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

struct Sighting {
  int32_t tick; // the apparent time
  float variance;
  float side;
  float dca, dcaVariance;
  float leftX, leftY; // the direction in which the dca counts
  int32_t knowsTime;  // it crosses the electrode
  int32_t time0;
};

// Equal cells of time: those of side A, and then those of side C.
struct TimeCells {
  int32_t firstTick, ticksPerCell, perSide;

  GPUdi() int32_t of(int32_t tick, float side = 1) const
  {
    return clamp((tick - firstTick) / ticksPerCell, 0, perSide - 1) + (side < 0 ? perSide : 0);
  }
  GPUdi() int32_t middleOf(int32_t cell) const { return firstTick + cell % perSide * ticksPerCell + ticksPerCell / 2; }
};

GPUdi() float gaussian(float distance, float variance) { return exp(-0.5F * square(distance) / variance) / sqrt(2 * kPi * variance); }
GPUdi() float lengthOf(Param param, int32_t ticks) { return toFloat(ticks) * param.frame.driftPerTick; }
GPUdi() int32_t nearestTicks(Param param, float length)
{
  return ticksIn(param, length + (length < 0 ? -0.5F : 0.5F) * param.frame.driftPerTick);
}

GPUdi() Sighting sightingOf(Param param, const VertexSettings& settings, const gputpc_track& track, const gputpc_track_extras& extras,
                            const gputpc_beam_track& beam)
{
  constexpr float kLeastQpt2 = 1e-6F;
  const float sec2 = 1 + square(beam.tgl), side = toFloat(extras.side);
  float unknown = 0; // what unlisted material adds across the beam
  if (param.detector.nLayers == 0) {
    const float p2 =
        param.calibration.measuresMomentum ? sec2 / max(square(beam.qpt), kLeastQpt2) : square(param.settings.momentumWithoutField);
    const float strength = param.detector.gas.scatteringPerCm * param.detector.gas.radiationLength * settings.vertexUnknownMaterial;
    const float meanLeverArm2 = square(param.detector.innerRadius) / 2;
    unknown = scatteringAngle2(param, strength * sqrt(sec2), p2, particleOf(extras.mass, extras.charge)) * sec2 * meanLeverArm2;
  }
  const int32_t time0 = tickOfBin(param, track.time0);
  const bool knowsTime = param.calibration.continuous &&
                         (track.flags & (GPUTPC_TRACK_CROSSES_ELECTRODE | GPUTPC_TRACK_LOOPER)) == GPUTPC_TRACK_CROSSES_ELECTRODE;
  return {time0 - nearestTicks(param, side * beam.z),
          beam.cov[2] + unknown * sec2 + square(param.frame.driftPerTick),
          side,
          beam.dca,
          beam.cov[0] + unknown,
          -sin(beam.phi),
          cos(beam.phi),
          knowsTime,
          time0};
}

// Items in the order of their bins, then of their keys, then of their indices.
struct SortedBins {
  Bins bins;
  Span<int32_t> keys;   // by item
  Span<int32_t> sorted; // items

  GPUdi() void enlist(uint32_t item, int32_t bin, int32_t key) const { bins.enlist(item, bin), keys[item] = key; }
  // The places in `sorted` of the bins from `first` to `last`.
  GPUdi() IndexRange placesIn(int32_t first, int32_t last) const { return {bins.starts[first], bins.starts[last + 1], 1}; }
};

// A thread takes an item, and counts those of its bin that come before it.
struct GPUBinSorter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Vertexing;
  using Args = SortedBins;

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(args.bins.count())) {
      const int32_t item = args.bins.items[i], bin = args.bins.places[item].bin, key = args.keys[item];
      uint32_t place = args.bins.starts[bin];
      for (const uint32_t other : args.placesIn(bin, bin)) {
        const int32_t its = args.bins.items[other];
        place += oneIf<float>(args.keys[its] != key ? args.keys[its] < key : its < item);
      }
      args.sorted[place] = item;
    }
  }
};

} // namespace gputpc::gpu
