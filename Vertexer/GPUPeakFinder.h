// Finds the peaks in each side's apparent times.
//   kEnlist  a thread per track that comes from the beam adds a bump to a density, as wide as its error and as high as its weight;
//   kFind    with those tracks in order, a thread per track at a local maximum fits the peak, and holds it against the background;
//   kJudge   a thread per peak holds it against its sharper neighbours too, whose less precise tracks it may consist of;
//   kList    after a scan, the peaks are packed. They stay in order: by side, then by time.
#pragma once

#include "Vertexer/GPUSightings.h"

namespace gputpc::gpu {

// The normal equations of a collision's place across the beam.
struct PlaceSums {
  float xx, xy, yy, x, y;

  GPUdi() void add(const PlaceSums& more) { xx += more.xx, xy += more.xy, yy += more.yy, x += more.x, y += more.y; }
};

// A collision as one side sees it.
struct Peak {
  int32_t tick;
  float offset, variance; // the apparent time lies this far after the tick
  float side, nTracks;    // above the background
  float score;            // the logarithm of its odds against the background
  float purity;           // their share of the tracks near the peak
  float delay;            // how much later than the apparent time the collision was, if tracks cross the electrode
  float nCrossing;
  PlaceSums place;
};

struct Peaks {
  SortedBins tracks;
  Span<uint32_t> before; // by place among the sorted tracks, and one more
  Span<Peak> records;

  GPUdi() uint32_t needed() const { return before[before.size - 1]; }
  GPUdi() uint32_t count() const { return needed() <= records.size ? needed() : 0; }
  GPUdi() IndexRange inCells(int32_t first, int32_t last) const
  {
    return {before[tracks.bins.starts[first]], before[tracks.bins.starts[last + 1]], 1};
  }
};

struct GPUPeakFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Vertexing;
  enum { kEnlist, kFind, kJudge, kList };
  struct Args {
    Span<const gputpc_track> tracks;
    Span<const gputpc_track_extras> extras;
    Span<const gputpc_beam_track> beam;
    Span<Sighting> sightings; // by track
    Span<uint32_t> density;   // by cell
    Span<uint32_t> strays;    // by cell, and one more: the tracks that just miss the beam; scanned before kFind
    Span<Peak> found;         // by place among the sorted tracks; nTracks is 0 where there is none
    Peaks peaks;
    Span<uint32_t> peakCounter;
    TimeCells cells;
    VertexSettings settings;
  };

  static constexpr float kCore = 2;  // errors: the half width of a track's bump, and of a peak
  static constexpr float kBands = 6; // errors: where the bands beside a peak end

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(iKernel == kEnlist ? args.tracks.size : args.peaks.tracks.bins.count())) {
      if constexpr (iKernel == kEnlist) {
        enlist(param, args, i);
      } else if constexpr (iKernel == kFind) {
        if (!isAtMaximum(param, args, i) || !fitPeak(param, args, i)) {
          args.found[i].nTracks = 0;
        }
      } else if constexpr (iKernel == kJudge) {
        args.peaks.before[i] = args.found[i].nTracks > 0 && standsOut(args, besideNeighbours(param, args, i));
      } else if (args.peaks.before[i + 1] > args.peaks.before[i] && args.peaks.count() > 0) {
        args.peaks.records[args.peaks.before[i]] = besideNeighbours(param, args, i);
      }
    }
    if (iKernel == kList && get_global_id(0) == 0) {
      args.peakCounter[0] = args.peaks.needed();
    }
  }

  GPUdi() static float mostError(Param param, const Args& args) { return sizeOf(param, args.settings.vertexMaxError).z; }
  GPUdi() static float beamWidth2(Param param, const Args& args) { return square(args.settings.beamWidth.at(param.detector.innerRadius)); }

  GPUdi() static void enlist(Param param, const Args& args, uint32_t track)
  {
    constexpr float kSigmas = 3, kHeight = 16384; // of the narrowest bump: the sum must be in integers
    const gputpc_beam_track beam = args.beam[track];
    const Sighting seen = sightingOf(param, args.settings, args.tracks[track], args.extras[track], beam);
    args.sightings[track] = seen;
    if (beam.ok == 0 || seen.variance > square(mostError(param, args)) || abs(beam.z) > 2 * param.detector.halfLength) {
      return;
    }
    // Its clusters must allow a time at which it comes from the collisions' region.
    const int32_t pointing = seen.tick + ticksIn(param, seen.side * param.settings.beamZ),
                  slack = ticksIn(param, kSigmas * param.settings.beamLength + mostError(param, args));
    if (param.calibration.continuous && !seen.knowsTime &&
        (pointing < tickOfBin(param, args.tracks[track].time0Min) - slack ||
         pointing > tickOfBin(param, args.tracks[track].time0Max) + slack)) {
      return;
    }
    const float reach = kSigmas * sqrt(min(seen.dcaVariance, square(mostError(param, args))) + beamWidth2(param, args));
    if (abs(seen.dca) > reach) {
      fetchAdd(args.strays[args.cells.of(seen.tick, seen.side)], abs(seen.dca) < 2 * reach ? 1 : 0);
      return;
    }
    args.peaks.tracks.enlist(track, args.cells.of(seen.tick, seen.side), seen.tick);
    const float halfWidth = max(kCore * sqrt(seen.variance) * param.frame.ticksPerCm, toFloat(args.cells.ticksPerCell)); // in ticks
    const int32_t last = args.cells.of(seen.tick + toInt(halfWidth), seen.side);
    for (int32_t cell = args.cells.of(seen.tick - toInt(halfWidth), seen.side); cell <= last; cell++) {
      const float shape = max(1 - square(toFloat(args.cells.middleOf(cell) - seen.tick) / halfWidth), 0.F);
      fetchAdd(args.density[cell], toInt(kHeight * shape * square(toFloat(args.cells.ticksPerCell) / halfWidth)));
    }
  }

  // The first track of its cell speaks for it. Of two equal cells the earlier wins.
  GPUdi() static bool isAtMaximum(Param param, const Args& args, uint32_t place)
  {
    const Bins& bins = args.peaks.tracks.bins;
    const Sighting seen = args.sightings[args.peaks.tracks.sorted[place]];
    const int32_t own = args.cells.of(seen.tick, seen.side), reach = ticksIn(param, sizeOf(param, args.settings.vertexSeparation).z);
    bool isHighest = place == bins.starts[own];
    for (int32_t cell = args.cells.of(seen.tick - reach, seen.side); isHighest && cell <= args.cells.of(seen.tick + reach, seen.side);
         cell++) {
      isHighest = bins.starts[cell + 1] == bins.starts[cell] || args.density[cell] + (cell < own ? 1 : 0) <= args.density[own];
    }
    return isHighest;
  }

  GPUdi() static IndexRange placesNear(Param param, const Args& args, const Peak& peak)
  {
    const int32_t reach = ticksIn(param, kBands * mostError(param, args));
    return args.peaks.tracks.placesIn(args.cells.of(peak.tick - reach, peak.side), args.cells.of(peak.tick + reach, peak.side));
  }

  // Calls visit(track, distance, weight) for the tracks near a peak. Tukey's weight falls to 0 at four errors.
  template <class Visit>
  GPUdi() static void forTracksNear(Param param, const Args& args, const Peak& peak, const Visit& visit)
  {
    constexpr float kReach = 4;
    for (const uint32_t place : placesNear(param, args, peak)) {
      const Sighting seen = args.sightings[args.peaks.tracks.sorted[place]];
      const float distance = lengthOf(param, seen.tick - peak.tick) - peak.offset;
      visit(seen, distance, square(max(1 - square(distance / kReach) / seen.variance, 0.F)));
    }
  }

  GPUdi() static bool fitPeak(Param param, const Args& args, uint32_t place)
  {
    constexpr int32_t kIterations = 4;
    const Sighting seed = args.sightings[args.peaks.tracks.sorted[place]];
    const float leash = 0.5F * sizeOf(param, args.settings.vertexSeparation).z; // so that two seeds do not run into one peak
    Peak peak{seed.tick, 0, 0, seed.side, 0, 0, 0, 0, 0, {}};
    for (int32_t i = 0; i < kIterations; i++) {
      float pull = 0, weights = kTiny, information = kTiny;
      forTracksNear(param, args, peak, [&](const Sighting& seen, float distance, float weight) {
        pull += weight * distance / seen.variance, weights += weight / seen.variance, information += square(weight) / seen.variance;
      });
      peak.offset = clamp(peak.offset + pull / weights, -leash, leash);
      peak.variance = 1 / information;
    }
    const Background background = backgroundAt(param, args, peak);
    const float nNear = weigh(param, args, max(background.inBands, background.expected), {}, {}, peak);
    peak.purity = peak.nTracks / max(nNear, 1.F);
    if (nNear < 2 || !standsOut(args, peak)) {
      return false;
    }
    fitDelay(param, args, peak);
    forTracksNear(param, args, peak, [&](const Sighting& seen, float /*distance*/, float weight) {
      const float w = weight / seen.dcaVariance;
      peak.place.add({w * square(seen.leftX), w * seen.leftX * seen.leftY, w * square(seen.leftY), w * seen.dca * seen.leftX,
                      w * seen.dca * seen.leftY});
    });
    args.found[place] = peak;
    return true;
  }

  GPUdi() static bool standsOut(const Args& args, const Peak& peak) { return peak.score > args.settings.vertexMinScore; }

  // In tracks per cm.
  struct Background {
    float expected; // secondaries: those from far off the beam are as many just beside it, and decays give tails that fall as Cauchy's
    float inBands;  // the geometric mean of two bands beside the core, which suits a slope
  };

  GPUdi() static Background backgroundAt(Param param, const Args& args, const Peak& peak)
  {
    const float reach = kBands * mostError(param, args);
    const uint32_t strays = args.strays[args.cells.of(peak.tick + ticksIn(param, reach), peak.side) + 1] -
                            args.strays[args.cells.of(peak.tick - ticksIn(param, reach), peak.side)];
    const float far = (static_cast<float>(strays) + 0.5F) / (2 * reach);
    constexpr float kDecayShare = 0.1F; // of the tracks that point at the beam
    const float tailWidth = 0.5F * mostError(param, args);
    float before = 0, after = 0, tails = 0;
    forTracksNear(param, args, peak, [&](const Sighting& seen, float distance, float /*weight*/) {
      if (square(distance) > square(kBands) * seen.variance) {
        tails += kDecayShare * tailWidth / (kPi * (square(distance) + square(tailWidth)));
      } else if (square(distance) > square(kCore) * seen.variance) {
        (distance < 0 ? before : after) += 1 / ((kBands - kCore) * sqrt(seen.variance));
      }
    });
    return {far + tails, sqrt(before * after)};
  }

  struct Neighbour {
    float distance, nTracks;

    GPUdi() float densityAt(float at, float variance) const { return nTracks * gaussian(at - distance, variance); }
  };

  // The peak as it is once the sharper ones nearby have taken their tracks.
  GPUdi() static Peak besideNeighbours(Param param, const Args& args, uint32_t own)
  {
    Peak peak = args.found[own];
    Neighbour before{}, after{}; // on each hand, the one that reaches furthest into this peak
    const float wide = square(mostError(param, args));
    for (const uint32_t place : placesNear(param, args, peak)) {
      if (args.found[place].nTracks > 0 &&
          (args.found[place].variance < peak.variance || (place < own && args.found[place].variance == peak.variance))) {
        const Peak other = args.found[place];
        const Neighbour neighbour{lengthOf(param, other.tick - peak.tick) + other.offset - peak.offset, other.nTracks};
        Neighbour& best = place < own ? before : after;
        if (neighbour.densityAt(0, wide) > best.densityAt(0, wide)) {
          best = neighbour;
        }
      }
    }
    if (before.nTracks + after.nTracks > 0) {
      const float start = peak.offset, apart = sizeOf(param, args.settings.vertexSeparation).z;
      weigh(param, args, backgroundAt(param, args, peak).expected, before, after, peak);
      // The flank of a larger peak runs up to that one.
      const auto hasRunInto = [&](Neighbour other) { return other.nTracks > 0 && abs(start + other.distance - peak.offset) < apart / 2; };
      peak.score = abs(peak.offset - start) > apart || hasRunInto(before) || hasRunInto(after) ? 0 : peak.score;
    }
    return peak;
  }

  // The score is the logarithm of the likelihood ratio for n tracks of a collision on a background b:  sum of ln(1 + n g / b),  less n,
  // where g is each track's Gaussian. Neighbours, which have drawn the peak towards them, let go of it. Returns the tracks near it.
  GPUdi() static float weigh(Param param, const Args& args, float background, Neighbour before, Neighbour after, Peak& peak)
  {
    const bool hasNeighbours = before.nTracks + after.nTracks > 0;
    float nNear = 0;
    forTracksNear(param, args, peak, [&](const Sighting& /*seen*/, float /*distance*/, float weight) { nNear += weight > 0 ? 1 : 0; });
    peak.nTracks = hasNeighbours ? peak.nTracks : nNear;
    for (int32_t i = 0; i < (hasNeighbours ? 8 : 3); i++) {
      float shares = kTiny, pull = 0, weights = kTiny;
      peak.score = -peak.nTracks;
      forTracksNear(param, args, peak, [&](const Sighting& seen, float distance, float weight) {
        if (weight > 0) {
          const float others = background + before.densityAt(distance, seen.variance) + after.densityAt(distance, seen.variance);
          const float ratio = peak.nTracks * gaussian(distance, seen.variance) / others, share = ratio / (1 + ratio);
          shares += share, peak.score += log(1 + ratio);
          pull += share * distance / seen.variance, weights += share / seen.variance;
        }
      });
      const float step = hasNeighbours ? pull / weights : 0;
      peak.nTracks = shares, peak.offset += step, before.distance -= step, after.distance -= step;
      peak.delay -= step;
    }
    return nNear;
  }

  // From the mean of the tracks that know their time, by ever narrower weights of Cauchy's.
  GPUdi() static void fitDelay(Param param, const Args& args, Peak& peak)
  {
    constexpr float kNarrowing = 8;
    float width = square(kNarrowing) * kNarrowing * param.frame.clusterSize.z;
    for (int32_t i = 0; i < 5 && (i == 0 || peak.nCrossing > 0); i++) {
      float pull = 0;
      peak.nCrossing = 0;
      forTracksNear(param, args, peak, [&](const Sighting& seen, float /*distance*/, float weight) {
        const float distance = lengthOf(param, seen.time0 - peak.tick) - peak.offset - peak.delay;
        weight = seen.knowsTime ? weight / (1 + square(distance / width)) : 0;
        pull += weight * distance, peak.nCrossing += weight;
      });
      peak.delay += pull / max(peak.nCrossing, kTiny);
      width = max(width / kNarrowing, float{param.frame.clusterSize.z});
    }
  }
};

} // namespace gputpc::gpu
