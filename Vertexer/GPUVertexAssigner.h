// Gives tracks to vertices.
//   kAssign  a thread per track finds its likeliest vertex;
//   kJudge   a thread per vertex keeps it if it has got enough tracks;
//   kWrite   after a scan, a thread per vertex writes it, and a thread per track moves that to its vertex's time.
#pragma once

#include "Vertexer/GPUPeakPairer.h"

namespace gputpc::gpu {

struct VertexTally {
  uint32_t nTracks[2];
  uint32_t nClose; // those that are precise and fit well
  uint32_t chi2;   // in units of kChi2Unit, as the order of the sum must leave no trace

  static constexpr float kChi2Unit = 1.F / 16;
};

struct Assignment {
  int32_t vertex; // its place in the order of time, or -1
  float time0Error;
};

// What the vertexer hands on.
struct VertexedTracks {
  Span<gputpc_track> tracks;
  Span<gputpc_track_extras> extras;
  Span<gputpc_beam_track> beam;
  Span<gputpc_vertex> vertices;
  Span<uint32_t> vertexCounter;
};

struct GPUVertexAssigner : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Vertexing;
  enum { kAssign, kJudge, kWrite };
  struct Args {
    Span<const gputpc_track> tracks;
    Span<const gputpc_track_extras> extras;
    Span<const Sighting> sightings;
    Span<const FoundVertex> found;
    SortedBins byTime;
    Span<VertexTally> tallies;    // in that order
    Span<uint32_t> keptBefore;    // likewise, and one more
    Span<Assignment> assignments; // by track
    VertexedTracks out;
    TimeCells cells;
    VertexSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const uint32_t nFound = args.byTime.bins.count();
    for (const uint32_t i : GPUitems(iKernel == kJudge ? 0 : args.tracks.size)) {
      if constexpr (iKernel == kAssign) {
        args.assignments[i] = assign(param, args, i);
      } else {
        writeTrack(param, args, i);
      }
    }
    for (const uint32_t i : GPUitems(iKernel == kAssign ? 0 : nFound)) {
      const VertexTally tally = args.tallies[i];
      if constexpr (iKernel == kJudge) {
        args.keptBefore[i] = tally.nClose >= static_cast<uint32_t>(args.settings.vertexMinTracks);
      } else if (isKept(args, i)) {
        gputpc_vertex vertex = args.found[args.byTime.sorted[i]].record;
        vertex.nTracks = tally.nTracks[0] + tally.nTracks[1], vertex.nTracksA = tally.nTracks[0];
        vertex.chi2 = static_cast<float>(tally.chi2) * VertexTally::kChi2Unit;
        args.out.vertices[args.keptBefore[i]] = vertex;
      }
    }
    if (iKernel == kWrite && get_global_id(0) == 0) {
      args.out.vertexCounter[0] = args.keptBefore[nFound];
    }
  }

  GPUdi() static bool isKept(const Args& args, uint32_t vertex) { return args.keptBefore[vertex + 1] > args.keptBefore[vertex]; }

  struct Match {
    float chi2, odds; // the odds are 0 if the track does not suit the vertex
  };

  GPUdi() static Match match(Param param, const Args& args, const gputpc_track& track, const Sighting& seen, const FoundVertex& vertex)
  {
    constexpr float kSigmas = 3;
    const gputpc_vertex& at = vertex.record;
    const int32_t side = seen.side > 0 ? 0 : 1;
    const float across = seen.dca - seen.leftX * (at.x - param.settings.beamX) - seen.leftY * (at.y - param.settings.beamY);
    const float acrossVariance =
        seen.dcaVariance + square(seen.leftX) * at.cov[0] + 2 * seen.leftX * seen.leftY * at.cov[1] + square(seen.leftY) * at.cov[2];
    const float along = lengthOf(param, seen.tick - vertex.tick) - vertex.apparent[side], variance = seen.variance + vertex.variance[side];
    const float chi2 = square(across) / acrossVariance + square(along) / variance;
    // The track's clusters must stay in the gas, and this side must know where to look.
    const float outside = max(track.time0Min - at.time0, at.time0 - track.time0Max);
    const float mostError = sizeOf(param, args.settings.vertexMaxError).z;
    const bool isInGas = !param.calibration.continuous || outside < kSigmas * (sqrt(at.cov[9]) + mostError / driftPerBin(param));
    const bool isSharp = vertex.variance[side] < square(mostError);
    return {chi2, chi2 < args.settings.vertexTrackChi2 && isInGas && isSharp ? vertex.nTracks[side] * gaussian(along, variance) : 0};
  }

  GPUdi() static Assignment assign(Param param, const Args& args, uint32_t index)
  {
    const gputpc_track track = args.tracks[index];
    const Sighting seen = args.sightings[index];
    const bool isFromBeam = args.out.beam[index].ok != 0 && abs(seen.dca) < beamReach(param) && seen.variance < square(beamReach(param));
    const int32_t middle = seen.tick + ticksIn(param, seen.side * param.settings.beamZ), reach = ticksIn(param, collisionReach(param));
    if (!isFromBeam) {
      return {-1, 0};
    }
    Alternatives times{};
    for (const uint32_t i : args.byTime.placesIn(args.cells.of(middle - reach), args.cells.of(middle + reach))) {
      const FoundVertex vertex = args.found[args.byTime.sorted[i]];
      times.add(match(param, args, track, seen, vertex).odds, lengthOf(param, vertex.tick - middle),
                vertex.record.cov[9] * square(driftPerBin(param)), static_cast<int32_t>(i));
    }
    const int32_t best = times.bestIndex;
    if (best < 0) {
      return {-1, 0};
    }
    const float chi2 = match(param, args, track, seen, FoundVertex(args.found[args.byTime.sorted[best]])).chi2;
    fetchAdd(args.tallies[best].nTracks[seen.side > 0 ? 0 : 1], 1);
    constexpr float kCloseChi2 = 6; // holds 95% of a vertex's own tracks
    fetchAdd(args.tallies[best].nClose, chi2 < kCloseChi2 && seen.variance < square(sizeOf(param, args.settings.vertexMaxError).z) ? 1 : 0);
    fetchAdd(args.tallies[best].chi2, toInt(chi2 / VertexTally::kChi2Unit + 0.5F));
    // Other vertices that it might belong to add to the error.
    return {best, sqrt(times.varianceAboutBest()) / driftPerBin(param)};
  }

  GPUdi() static void writeTrack(Param param, const Args& args, uint32_t index)
  {
    gputpc_track track = args.tracks[index];
    gputpc_track_extras extras = args.extras[index];
    if (const Assignment to = args.assignments[index]; to.vertex >= 0 && isKept(args, to.vertex)) {
      const FoundVertex vertex = args.found[args.byTime.sorted[to.vertex]];
      const float shift = args.sightings[index].side * lengthOf(param, vertex.tick - args.sightings[index].time0);
      const bool crosses = (track.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0;
      track.z += shift, track.outerZ += crosses ? -shift : shift;
      track.time0 = vertex.record.time0;
      if (crosses && param.calibration.continuous) {
        track.time0Min = track.time0Max = track.time0;
      }
      extras.time0Error = to.time0Error;
      args.out.beam[index].z += shift;
      args.out.beam[index].vertex = static_cast<int32_t>(args.keptBefore[to.vertex]);
    }
    args.out.tracks[index] = track;
    args.out.extras[index] = extras;
  }
};

} // namespace gputpc::gpu
