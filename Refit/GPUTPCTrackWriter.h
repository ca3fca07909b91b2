// Writes the output. Tracks come in the order of time, so that the slices of a frame give the same bytes as the whole.
//   kEnlist  a thread per chain of legs puts them in flight order, and enlists the track in a bin of time;
//   kRank    a thread per track finds its place among those of its bin;
//   kWrite   after a scan of their lengths, a thread per leg writes its hits, and the lowest leg's also the track.
#pragma once

#include "Definitions/GPUBins.h"
#include "Refit/GPUTPCLegChain.h"
#include "Refit/GPUTrackOutput.h"

namespace gputpc::gpu {

// A leg's part in its track. A track goes by the index of its lowest leg.
struct LegPlace {
  int32_t track; // -1 if the track is not wanted
  uint32_t firstHit;
  int32_t inward, isJoined;
};

struct TrackKey {
  int32_t tick;
  uint32_t tag;
  uint32_t nHits;
  int32_t fliesUpward;
};

struct GPUTPCTrackWriter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  enum { kEnlist, kRank, kWrite };
  struct Args {
    LinkedLegs linked;
    Span<const int32_t> pool;
    Rejections rejected;
    Span<LegPlace> places;
    Span<TrackKey> keys;
    Bins byTime;
    Span<uint32_t> positions;  // by lowest leg: the track's place in the output
    Span<uint32_t> hitsBefore; // by that place, and one more
    TrackTable table;          // out
    Span<FitRequest> requests; // out: how each track was fitted
    Span<int32_t> hits;        // out: TrackHits
    Span<uint32_t> hitCounter;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const Legs& legs = args.linked.legs;
    for (const uint32_t i : GPUitems(iKernel == kRank ? args.byTime.count() : legs.count())) {
      const auto leg = static_cast<int32_t>(i);
      if constexpr (iKernel == kRank) {
        rank(args, args.byTime.items[i]);
      } else if (legs.records[leg].flags == 0) {
        continue;
      } else if constexpr (iKernel == kWrite) {
        write(param, args, leg);
      } else if (args.linked.links.previous(leg) < 0) {
        enlist(param, args, LegChain(param, args.linked, leg));
      }
    }
    if (iKernel == kWrite && get_global_id(0) == 0) {
      args.table.counter[0] = args.byTime.count();
      args.hitCounter[0] = args.hitsBefore[args.byTime.count()];
    }
  }

  // A joined leg keeps only the hits that it owns, so that no track holds a cluster twice.
  GPUdi() static void enlist(Param param, const Args& args, const LegChain& chain)
  {
    const LinkedLegs& linked = args.linked;
    const int32_t tick = chain.middleTick();
    const bool upward = chain.fliesUpward(param, linked.legs), isJoined = chain.lowest != chain.highest;
    const bool wanted = tick >= param.frame.wanted.first && tick < param.frame.wanted.end;
    uint32_t nHits = 0;
    for (int32_t leg = upward ? chain.lowest : chain.highest; leg >= 0;
         leg = upward ? linked.links.next(leg) : linked.links.previous(leg)) {
      args.places[leg] = {wanted ? chain.lowest : -1, nHits, linked.legs.risesOutward(leg) != upward, isJoined};
      nHits += isJoined ? linked.legs.records[leg].nOwn : linked.legs.records[leg].nKept;
    }
    args.keys[chain.lowest] = {tick, linked.legs.records[chain.lowest].tag, nHits, upward};
    if (wanted && nHits > 0) {
      const TickRange filled = param.frame.filled;
      const auto nBins = static_cast<int32_t>(args.byTime.starts.size - 1);
      args.byTime.enlist(
          chain.lowest,
          min(toInt(clamp(toFloat(tick - filled.first) / toFloat(filled.end - filled.first), 0, 1) * toFloat(nBins)), nBins - 1));
    }
  }

  GPUdi() static void rank(const Args& args, int32_t track)
  {
    const int32_t bin = args.byTime.places[track].bin;
    const TrackKey key = args.keys[track];
    uint32_t position = args.byTime.starts[bin];
    for (uint32_t i = position; i < args.byTime.starts[bin + 1]; i++) {
      const int32_t other = args.byTime.items[i];
      const TrackKey its = args.keys[other];
      position += oneIf<float>(its.tick != key.tick ? its.tick < key.tick : its.tag != key.tag ? its.tag < key.tag : other < track);
    }
    args.positions[track] = position;
    args.hitsBefore[position] = key.nHits;
  }

  GPUdi() static void write(Param param, const Args& args, int32_t index)
  {
    const LegPlace place = args.places[index];
    if (place.track < 0 || args.keys[place.track].nHits == 0) {
      return;
    }
    const Leg leg = args.linked.legs.records[index];
    const Bitmap rejected = args.rejected.forLegWith(leg.flags);
    const uint32_t position = args.positions[place.track];
    uint32_t to = args.hitsBefore[position] + place.firstHit;
    for (int32_t i = 0; i < leg.hits.count && to < args.hits.size; i++) {
      const int32_t entry = leg.hits.first + (place.inward ? leg.hits.count - 1 - i : i);
      if (const TrackHit<float> hit{args.pool[entry]}; !rejected[entry] && !(place.isJoined && hit.isBorrowed())) {
        args.hits[to++] = hit.index() | (hit.bits & TrackHit<float>::kShared);
      }
    }
    if (index == place.track && position < args.table.tracks.size) {
      writeTrack(param, args, LegChain(param, args.linked, index), position);
    }
  }

  GPUdi() static void writeTrack(Param param, const Args& args, const LegChain& chain, uint32_t position)
  {
    const Legs& legs = args.linked.legs;
    const TrackKey key = args.keys[chain.lowest];
    const int32_t first = key.fliesUpward ? chain.lowest : chain.highest, last = key.fliesUpward ? chain.highest : chain.lowest;
    gputpc_track track{};
    gputpc_track_extras extras = extrasWithoutDEdx(0, 0, 0, 0);
    track.firstHit = args.hitsBefore[position];
    track.nHits = key.nHits;
    track.flags = chain.flags;
    setDEdx(track, extras, legs.records[first].dEdx);
    for (int32_t leg = chain.lowest; leg >= 0; leg = args.linked.links.next(leg)) {
      track.chi2 += legs.records[leg].chi2;
      track.ndf += legs.records[leg].ndf;
    }
    Time0<float> time0 = within(param, {legs.ends[first].inner.time0, legs.records[first].time0Error}, chain.time0);
    const FlyingTrack start = endOf(param, args, first, true, time0.tick);
    setInnerParameters(track, start);
    setOuterParameters(track, endOf(param, args, last, false, time0.tick));
    const FitRequest request = requestFor(param, time0, 0, 0);
    if (param.calibration.continuous && (chain.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0) {
      time0.error = sqrt(start.track.cov(kZ, kZ)); // its two parts meet about as well as one end is known
    }
    setTime0(param, track, extras, time0, chain.time0);
    extras.side = toInt(wedgesOf(param).side(start.track.wedge));
    extras.mass = request.mass, extras.charge = request.charge;
    args.table.tracks[position] = track;
    args.table.extras[position] = extras;
    args.requests[position] = request;
  }

  GPUdi() static FlyingTrack endOf(Param param, const Args& args, int32_t leg, bool entry, int32_t time0)
  {
    const bool inward = args.places[leg].inward != 0;
    Track<float> end = entry != inward ? args.linked.legs.ends[leg].inner : args.linked.legs.ends[leg].outer;
    end.z += wedgesOf(param).side(end.wedge) * toFloat(time0 - end.time0) * param.frame.driftPerTick;
    return inFlight(param, end, inward);
  }
};

// A thread for each hit of the output. It turns the hit into the index that its cluster has in the input.
struct GPUTPCClusterIndexer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  struct Args {
    Span<const uint32_t> clusterOfHit, counter;
    Span<const int32_t> hits;
    Span<uint32_t> clusters; // out
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(itemsIn(args.hits, args.counter[0]))) {
      args.clusters[i] = args.clusterOfHit[TrackHit<float>{args.hits[i]}.index()];
    }
  }
};

} // namespace gputpc::gpu
