// Each segment chooses the one that continues it best. A thread takes a segment, and looks outward from its outer end in up to
// four places: its own wedge and the one that it heads for, on its own side and beyond the electrode.
//
//   inner segment  o-o-o-o-o ->  |  <- o-o-o-o-o  outer segment
//
// In each place a cheap distance finds the likeliest inner end. Both ends are then carried to the plane halfway between them,
// where the chi2 of their five parameters decides.
#pragma once

#include "Definitions/GPULinks.h"
#include "Merger/GPUTPCSegmentFit.h"

namespace gputpc::gpu {

struct GPUTPCSegmentMatcher : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    Chamber chamber;
    Segments segments;
    Span<const TrackEnds> ends;
    Span<const EndHits> endHits;
    Span<const LabEnd> innerEnds;
    EndBins bins;
    Links links;             // out
    Span<int32_t> linkTime0; // out: the collision time at which a segment meets the chosen one
    MergerSettings settings;
  };

  struct End {
    Track<float> track;
    Hit<float> hit;
  };
  // An outer end that looks for its continuation.
  struct Seeker {
    End end;
    LabEnd inLab;
    bool atBlindPads; // its last hit borders on a sector's edge or on dead pads
    float maxGap;     // in the rows' x
  };
  struct Match {
    float chi2;
    int32_t time0;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all, iKernel);
    for (const uint32_t i : GPUitems(args.segments.count())) {
      GPUbarrierWarp();
      const Segment segment = args.segments.records[i];
      if (segment.lastRow < param.detector.nRows - 1) {
        const End end{args.ends[i].outer, args.endHits[i].outer};
        const bool atBlindPads = bordersOnBlindPads(param, end.hit);
        // A track that is still between two sectors halfway through the usual gap may stay unseen for any length.
        const float usualGap = args.settings.mergeMaxGap.at(param.detector.depth());
        const bool runsAlongEdge = atBlindPads && usualGap > 0 && isBetweenSectorsAfter(param, end, 0.5F * usualGap);
        const Seeker seeker{end, labEndOf(param, end.track, end.hit.tick, segment), atBlindPads,
                            runsAlongEdge ? max(usualGap, param.detector.depth()) : usualGap};
        chooseFor(param, args, i, seeker);
      }
    }
  }

  GPUdi() static bool bordersOnBlindPads(Param param, const Hit<float>& hit)
  {
    constexpr float kClusterReach = 2; // cluster sizes from its centre to its edge
    return hit.has(kHitCutOff) || nearRowEnd<float>(param.tables.rows[hit.row()], hit.y, kClusterReach * param.frame.clusterSize.y);
  }

  // Whether a track runs along a sector's edge: on a parabola, `dx` further out.
  GPUdi() static bool isBetweenSectorsAfter(Param param, const End& end, float dx)
  {
    const Track<float>& track = end.track;
    const float y = track.y + dx * (slopesOf(track).y + 0.5F * dx * vacuum<float>(param).bend * track.qpt);
    const RowSurface<float> surface =
        surfaceAt<float>(param, min(end.hit.row() + toInt(dx / param.detector.rowDistance), param.detector.nRows - 1));
    const RowPosition<float> at = surface.onRow({track.wedge, track.x + dx, y});
    return surface.isBetweenSectors(at.y * surface.row.x / at.x, kRoughSizes * param.frame.clusterSize.y);
  }

  GPUdi() static void chooseFor(Param param, const Args& args, uint32_t segment, const Seeker& seeker)
  {
    constexpr float kSigmas = 4;
    const Track<float>& track = seeker.end.track;
    const Ring wedges = wedgesOf(param);
    // The wedge beside is the one that the track is nearer to in the middle of a gap, or the one that it borders on.
    const float side = wedges.side(track.wedge), ahead = seeker.atBlindPads ? 0 : 0.5F * seeker.maxGap;
    const int32_t heading = track.y + slopesOf(track).y * ahead > 0 ? 1 : -1;
    const bool mayCross = param.detector.onlySide == 0 && side * track.tgl < kSigmas * sqrt(track.cov(kTgl, kTgl));
    Match best{args.settings.mergeMaxChi2, 0};
    int32_t chosen = -1;
    for (int32_t place = 0; place < (mayCross ? 4 : 2); place++) {
      const bool across = place >= 2;
      const int32_t beside = wedges.beside(track.wedge, place % 2 * heading), wedge = across ? wedges.acrossElectrode(beside) : beside;
      const auto distanceTo = [&](int32_t other) { return roughDistance(param, args, seeker, args.innerEnds[other], side, across); };
      const int32_t likeliest = args.bins.nearest(param, wedge, searchFrom(param, args, seeker, across), distanceTo).item;
      if (likeliest < 0) {
        continue;
      }
      if (const Match found = match(param, args, seeker, likeliest); found.chi2 < best.chi2) {
        best = found, chosen = likeliest;
      }
    }
    if (chosen >= 0) {
      args.links.choose(segment, chosen, rankOf(args.settings.mergeMaxChi2 - best.chi2, args.segments.records[segment].tag));
      args.linkTime0[segment] = best.time0;
    }
  }

  // The cheap test is generous, as the two ends may have been corrected for different collision times.
  static constexpr float kRoughSizes = 5;                   // cluster sizes
  static constexpr float kRoughTimeSizes = 2 * kRoughSizes; // a steep track is allowed more in z
  static constexpr float kRoughAngle = 0.05F;               // rad
  static constexpr float kRoughSigmas = 3;

  // The tgl, the ticks and the x of the first row that a continuation may have.
  // Beyond the electrode, a track's clusters come earlier again.
  GPUdi() static EndSearch searchFrom(Param param, const Args& args, const Seeker& seeker, bool across)
  {
    constexpr float kPathPerGap = 1.2F; // a track is seldom more inclined
    constexpr float kBackward = 0.2F;   // for segments that overlap
    constexpr float kTglMargin = 0.02F; // what scattering adds over a gap
    constexpr float kRounding = 1.001F;
    const Track<float>& track = seeker.end.track;
    const float path = min(kPathPerGap * seeker.maxGap, abs(param.detector.outerRadius - track.x) / cosineOf(track.snp));
    const int32_t ahead = ticksIn(param, -wedgesOf(param).side(track.wedge) * track.tgl * path);
    const int32_t behind = across ? -ahead : toInt(-kBackward * toFloat(ahead)),
                  margin = ticksIn(param, kRoughTimeSizes * param.frame.clusterSize.z);
    const LabEnd& own = seeker.inLab;
    const int32_t lowestRow = max(own.firstRow + 1, own.lastRow - args.settings.mergeMaxOverlap);
    return {track.tgl,
            kTglMargin * secLambda2(track.tgl) + kRoughSigmas * sqrt(track.cov(kTgl, kTgl)),
            seeker.inLab.tick + min(ahead, behind) - margin,
            seeker.inLab.tick + max(ahead, behind) + margin,
            param.tables.rows[lowestRow].x,
            kRounding * (param.tables.rows[own.lastRow].x + seeker.maxGap),
            false};
  }

  // Below 1 if two ends may lie on one helix. On a circle, the chord between two points runs along the mean of their directions,
  // and along the chord the track rises by tgl. Of two that fit alike, the nearer one is likelier.
  GPUdi() static float roughDistance(Param param, const Args& args, const Seeker& seeker, const LabEnd b, float side, bool across)
  {
    const LabEnd& a = seeker.inLab;
    const float gap = param.tables.rows[b.firstRow].x - param.tables.rows[a.lastRow].x;
    if (b.firstRow <= a.firstRow || b.lastRow <= a.lastRow || a.lastRow - b.firstRow > args.settings.mergeMaxOverlap ||
        gap > seeker.maxGap || !inOneEvent(param, a.tick, b.tick)) {
      return 1;
    }
    constexpr float kRightAngle = 0.5F;      // the squared mean of two directions 90 degrees apart; ends further apart are no pair
    constexpr float kLongestGapCosts = 0.5F; // half of what is allowed
    const float chordX = b.x - a.x, chordY = b.y - a.y, meanX = 0.5F * (a.cosPhi + b.cosPhi), meanY = 0.5F * (a.sinPhi + b.sinPhi);
    const float path = (chordX * meanX + chordY * meanY) / max(square(meanX) + square(meanY), kRightAngle);
    const float sideways = chordX * meanY - chordY * meanX;

    const float tgl = 0.5F * (a.tgl + b.tgl), sec2 = secLambda2(tgl), rise = tgl * path;
    const float drifted = side * toFloat(a.tick - b.tick) * param.frame.driftPerTick;
    const float offZ = across ? max(abs(drifted) - abs(rise), 0.F) : drifted - rise; // the electrode may lie anywhere between them

    const float angle = kRoughAngle + kRoughSigmas * (a.phiError + b.phiError),
                reach = kRoughSizes * param.frame.clusterSize.y + angle * abs(path);
    return (square(sideways) + square(offZ) / sec2) / square(reach) + square((a.tgl - b.tgl) / (angle * sec2)) +
           kLongestGapCosts * abs(gap) / (seeker.maxGap + param.detector.rowHeight);
  }

  GPUdi() static Match match(Param param, const Args& args, const Seeker& seeker, int32_t other)
  {
    End inner = seeker.end, outer{args.ends[other].inner, args.endHits[other].inner};
    const float side = wedgesOf(param).side(inner.track.wedge);
    const bool fixesTime0 = param.calibration.continuous && side != wedgesOf(param).side(outer.track.wedge);
    int32_t time0 = fixesTime0 ? time0Range<float>(param, inner.hit.tick, outer.hit.tick).earliest : inner.track.time0;
    changeTime0(param, args.chamber.maps, inner.track, inner.hit, time0);
    changeTime0(param, args.chamber.maps, outer.track, outer.hit, time0);
    const float fromElectrode = min(side * inner.track.z, -side * outer.track.z);
    if (!meetHalfway(param, args.chamber.maps, inner.track, outer.track)) {
      return {kNoChi2, 0};
    }
    if (fixesTime0) {
      // A later collision moves both ends away from the electrode. One time makes them meet; both must then lie in the gas.
      const float later = 0.5F * side * (outer.track.z - inner.track.z);
      if (!(fromElectrode + later > -sizeOf(param, args.settings.electrodeTolerance).z)) {
        return {kNoChi2, 0};
      }
      time0 += ticksIn(param, later);
      outer.track.z = inner.track.z;
    }
    const Size error = sizeOf(param, args.settings.mergeErrorPosition);
    const float chi2 = chi2Between(inner.track, outer.track, error.y, error.z, args.settings.mergeErrorAngle);
    return {chi2 + gapChi2(param, args, seeker, outer.hit, inner.track), time0};
  }

  // Empty rows speak against a match, unless the track runs beside the pads at both ends of the gap and in its middle.
  GPUdi() static float gapChi2(Param param, const Args& args, const Seeker& seeker, const Hit<float>& beyond, const Track<float>& halfway)
  {
    const int32_t before = seeker.inLab.lastRow, middle = (before + beyond.row()) / 2;
    if (seeker.atBlindPads && bordersOnBlindPads(param, beyond)) {
      const RowSurface<float> surface = surfaceAt<float>(param, middle);
      const RowPosition<float> at = surface.onRow({halfway.wedge, halfway.x, halfway.y});
      const float y = at.y * surface.row.x / at.x;
      if (nearRowEnd(surface.row, y, param.frame.clusterSize.y) ||
          nearDeadPad<float>(param, args.chamber.maps, at.sector, middle, surface.row, y)) {
        return 0;
      }
    }
    const bool tooLong =
        param.tables.rows[beyond.row()].x - param.tables.rows[before].x > args.settings.mergeMaxGap.at(param.detector.depth());
    return tooLong ? kNoChi2 : args.settings.mergeGapChi2 * toFloat(abs(beyond.row() - before));
  }

  GPUdi() static bool meetHalfway(Param param, const Maps& maps, Track<float>& inner, Track<float>& outer)
  {
    const Medium<float> medium = mediumAt(param, maps, inner, followedParticle(param));
    if (!enterWedge(param, inner, outer.wedge, medium, true)) {
      return false;
    }
    const float x = 0.5F * (inner.x + outer.x);
    return propagate(inner, x, medium, true) && propagate(outer, x, medium, true);
  }
};

} // namespace gputpc::gpu
