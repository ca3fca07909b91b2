// Writes the output: one launch orders each track's legs and counts its hits, and after two scans a second writes tracks and clusters.
#pragma once

#include "Refit/GPUTrackOutput.h"
#include "TrackModel/GPUSegments.h"

namespace gputpc::gpu {

struct GPUTPCTrackWriter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  enum { kCount, kWrite };
  struct Args {
    Segments segments;
    Span<const Leg> legs;
    Span<const SegmentEnds> ends;
    Span<const Link> links;
    Span<LegPlace> places;
    Span<uint32_t> tracksBefore, hitsBefore; // by leg, and one more; a track counts at its leg of lowest z
    Span<gputpc_track> tracks;
    Span<uint32_t> clusters;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const uint32_t nLegs = 2 * args.segments.count();
    for (const uint32_t i : GPUitems(nLegs)) {
      const auto leg = static_cast<int32_t>(i);
      const bool exists = args.legs[i].flags != 0, isHead = exists && previousOf(args.links, leg) < 0;
      if constexpr (iKernel == kCount) {
        const uint32_t nHits = isHead ? placeLegs(args, leg) : 0;
        args.hitsBefore[i] = nHits;
        args.tracksBefore[i] = nHits > 0 ? 1 : 0;
      } else if (exists) {
        writeHits(param, args, leg);
        if (args.tracksBefore[i] < min<uint32_t>(args.tracksBefore[i + 1], args.tracks.size)) {
          args.tracks[args.tracksBefore[i]] = trackOf(param, args, leg);
        }
      }
    }
    if (iKernel == kWrite && get_global_id(0) == 0) {
      args.segments.counts[kTracks] = args.tracksBefore[nLegs];
      args.segments.counts[kTrackHits] = args.hitsBefore[nLegs];
    }
  }

  // A single leg is taken to fly outward. A spiral loses momentum; where that does not show, it flies away from the electrode.
  GPUdi() static bool fliesToHigherZ(const Args& args, int32_t lowest, int32_t highest)
  {
    if (lowest == highest) {
      return risesOutward(args.ends[lowest]);
    }
    const Track<float> low = args.ends[lowest].inner, high = args.ends[highest].inner;
    const float loss = abs(high.qpt) - abs(low.qpt);
    const bool shows = square(loss) > 9 * (low.cov(kQpt, kQpt) + high.cov(kQpt, kQpt));
    return shows ? loss > 0 : args.legs[highest].firstTick < args.legs[lowest].firstTick;
  }

  GPUdi() static uint32_t placeLegs(const Args& args, int32_t head)
  {
    int32_t highest = head;
    while (nextOf(args.links, highest) >= 0) {
      highest = nextOf(args.links, highest);
    }
    const bool rises = fliesToHigherZ(args, head, highest);
    const int32_t first = rises ? head : highest, last = rises ? highest : head;
    uint32_t nHits = 0;
    for (int32_t leg = first; leg >= 0; leg = rises ? nextOf(args.links, leg) : previousOf(args.links, leg)) {
      args.places[leg] = {head, nHits, risesOutward(args.ends[leg]) != rises, first, last};
      nHits += args.legs[leg].extent.nHits;
    }
    return nHits;
  }

  GPUdi() static void writeHits(Param param, const Args& args, int32_t leg)
  {
    const LegPlace place = args.places[leg];
    const Extent extent = args.legs[leg].extent;
    const Slots<float> slots = args.segments.slotsOf(param, leg / 2);
    uint32_t to = args.hitsBefore[place.head] + place.firstHit;
    for (int32_t step = 0; step <= extent.lastRow - extent.firstRow && to < args.clusters.size; step++) {
      if (const int32_t hit = slots[place.inward ? extent.lastRow - step : extent.firstRow + step]; hit >= 0) {
        args.clusters[to++] = hit;
      }
    }
  }

  GPUdi() static gputpc_track trackOf(Param param, const Args& args, int32_t head)
  {
    const LegPlace place = args.places[head];
    gputpc_track track{};
    track.firstHit = args.hitsBefore[head];
    track.nHits = args.hitsBefore[head + 1] - track.firstHit;
    track.dEdx = args.legs[place.first].dEdx;
    track.flags = place.first != place.last ? GPUTPC_TRACK_LOOPER : 0;
    int32_t earliest = args.legs[head].firstTick, latest = earliest;
    for (int32_t i = head; i >= 0; i = nextOf(args.links, i)) {
      const Leg leg = args.legs[i];
      track.chi2 += leg.chi2;
      track.ndf += degreesOfFreedom(param, leg.extent.nHits);
      track.flags |= leg.flags;
      earliest = min(earliest, min(leg.firstTick, leg.lastTick));
      latest = max(latest, max(leg.firstTick, leg.lastTick));
    }

    int32_t time0 = args.ends[place.first].inner.time0;
    const bool fixed = !param.continuous || (track.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0;
    const Time0Range<float> range = select(fixed, Time0Range<float>{time0, time0}, time0Range<float>(param, earliest, latest));
    time0 = clamp(time0, range.earliest, range.latest);
    track.time0 = toFloat(time0) * param.binsPerTick;
    track.time0Min = toFloat(range.earliest) * param.binsPerTick;
    track.time0Max = toFloat(range.latest) * param.binsPerTick;
    setInnerParameters(track, endOf(param, args, place.first, true, time0));
    setOuterParameters(track, endOf(param, args, place.last, false, time0));
    return track;
  }

  GPUdi() static FlyingTrack endOf(Param param, const Args& args, int32_t leg, bool entry, int32_t time0)
  {
    const bool inward = args.places[leg].inward;
    Track<float> end = entry != inward ? args.ends[leg].inner : args.ends[leg].outer;
    end.z += sideOf(param, end.sector) * toFloat(time0 - end.time0) * param.driftPerTick;
    return inFlight(param, end, inward);
  }
};

// Turns the tracks' hits into the indices that their clusters have in the input.
struct GPUTPCClusterIndexer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  struct Args {
    Span<const uint32_t> clusterOfHit, counts;
    Span<uint32_t> clusters;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t i : GPUitems(min<uint32_t>(args.counts[kTrackHits], args.clusters.size))) {
      args.clusters[i] = args.clusterOfHit[args.clusters[i]];
    }
  }
};

} // namespace gputpc::gpu
