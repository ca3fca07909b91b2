// Fits the legs of finished tracks, each with its track's time, mass and charge, and with its direction of flight.
#pragma once

#include "Refit/GPUTPCLegSplitter.h"

namespace gputpc::gpu {

struct LegFit {
  Track<float> first, last; // in flight order
  float chi2;
  int32_t nRows; // 0 if the fit has failed
  Ionisation<float> dEdx;
};

constexpr int32_t kFewestRowsOfFit = 3;

// The final fit's fitter. A lane takes a leg.
struct GPUTPCLegRefit : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  struct Args {
    Chamber chamber;
    Span<const int32_t> pool;
    Span<const FitRequest> requests;
    TrackLegs legs;
    Span<uint32_t> queueCounter;
    Span<float> notes;               // scratch: RowNotes for each worker
    Span<LegFit> fits;               // out
    Span<gputpc_residual> residuals; // by entry of the pool, unless it is empty
    FitSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all, iKernel);
    const RowNotes<F> notes = notesOfThread<F>(param, args.notes, nThreads, iBlock, iThread);
    const uint32_t count = args.legs.byLength.count();
    ItemQueue queue = GPUqueue(count, args.queueCounter);
    for (uint32_t group = queue.takeSeveral(kLanes<F>); group < count; group = queue.takeSeveral(kLanes<F>)) {
      const LaneItems<F> items(group, count);
      Int<F> index{};
      Time0<F> time0{};
      F mass{}, charge{}, flight{};
      HitList<F> hits{args.pool, 0, 0};
      for (const int32_t i : lanesOf(Mask<F>(true))) {
        const int32_t own = args.legs.byLength.items[lane(items.index, i)];
        const TrackLeg leg = args.legs.records[own];
        const FitRequest request = args.requests[leg.track];
        hits.setLaneTo(i, leg.hits);
        setLane(index, i, own), setLane(flight, i, leg.inward ? -1.F : 1.F);
        setLane(time0.tick, i, request.time0), setLane(time0.error, i, request.time0Error);
        setLane(mass, i, request.mass), setLane(charge, i, request.charge);
      }
      // A filter can get stuck where a soft track runs nearly along the rows. The leg then gives up some of its outer hits.
      constexpr int32_t kAttempts = 4;
      Mask<F> open = items.active;
      GPUnounroll() for (int32_t attempt = 0; attempt < kAttempts && any(open); attempt++)
      {
        const Fitter<F> fitter{param, args.chamber, hits, notes, args.settings, particleOf(mass, charge), flight, true};
        open = !fitLegs<F>(param, args, fitter, time0, index, open) && open && hits.count > kFewestRowsOfFit;
        const Int<F> fewer = select(open, (hits.count >> 4) + 1, Int<F>(0));
        hits.first += select(flight < 0, fewer, Int<F>(0)), hits.count = hits.count - fewer;
      }
      GPUbarrierWarp(); // so that a warp's threads get neighbouring legs
    }
  }

  template <class F>
  GPUdi() static Mask<F> fitLegs(Param param, const Args& args, const Fitter<F>& fitter, const Time0<F>& time0, Int<F> index,
                                 Mask<F> active)
  {
    Fitted<F> fitted = fitter.fit(time0.tick, [&](const SmoothedHit<F>& hit) {
      if (args.residuals.size > 0) {
        writeResiduals(param, args, fitter.hits.first, hit, active && hit.seenByBoth);
      }
      if (args.settings.dEdx) {
        noteCharge(param, args.settings, fitter.notes, hit);
      }
    });
    Ionisation<F> dEdx{};
    if (args.settings.dEdx) {
      dEdx = truncatedMean(fitter.notes, fitted.steps, args.settings.dEdxKeep);
    }
    const Mask<F> done =
        fitter.finish(fitted, time0.error, active && fitted.nRows >= kFewestRowsOfFit && 2 * fitted.nRows > fitted.nOffered);
    const Int<F> nRows = select(done, fitted.nRows, Int<F>(0));
    for (const int32_t i : lanesOf(active)) {
      args.fits[lane(index, i)] = {lane(fitted.first, i), lane(fitted.last, i), lane(fitted.chi2, i), lane(nRows, i), lane(dEdx, i)};
    }
    return done;
  }

  // The pieces of a streak all get the residual of their centre.
  template <class F>
  GPUdi() static void writeResiduals(Param param, const Args& args, Int<F> firstOfLeg, const SmoothedHit<F>& hit, Mask<F> active)
  {
    const RowSurface<F> surface{param, hit.row.pads};
    const Point<F> measured = hit.measured.point, expected = hit.expected;
    const auto alongRow = [&](const Point<F>& point) { return surface.alongRow(hit.x, measured.y, point, hit.slopes); };
    const Point<F> own = alongRow(measured),
                   residual = alongRow({measured.y - expected.y, measured.z - expected.z, measured.yy + expected.yy,
                                        measured.yz + expected.yz, measured.zz + expected.zz});
    const F cosPhi = 1 / hypot(F(1), hit.measured.slopes.y), snp = hit.measured.slopes.y * cosPhi, tgl = hit.measured.slopes.z * cosPhi;
    for (const int32_t i :
         lanesOf(active && residual.yy > 0 && residual.zz > 0 && isChi2(residual.yy + residual.zz + abs(residual.y + residual.z)))) {
      const int32_t first = lane(firstOfLeg + hit.row.firstEntry, i);
      for (int32_t entry = first; entry < first + lane(hit.row.nEntries, i); entry++) {
        GPUglobalref() gputpc_residual& to = args.residuals[entry];
        to.y = lane(residual.y, i), to.z = lane(residual.z, i);
        to.sigmaY = sqrt(lane(residual.yy, i)), to.sigmaZ = sqrt(lane(residual.zz, i));
        to.clusterSigmaY = sqrt(lane(own.yy, i)), to.clusterSigmaZ = sqrt(lane(own.zz, i));
        to.snp = lane(snp, i), to.tgl = lane(tgl, i), to.ok = 1;
      }
    }
  }
};

// Gives each hit its corrected place, and no residual yet. A block takes a track.
struct GPUTPCHitPlacer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  struct Args {
    Chamber chamber;
    Span<const int32_t> pool;
    TrackTable table;
    Span<const FitRequest> requests;
    Span<gputpc_residual> residuals; // out
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const float unknown = param.detector.outerRadius;
    const TrackPath all{param, args.chamber, {args.pool, 0, static_cast<int32_t>(args.pool.size)}};
    for (const uint32_t track : GPUblockItems(args.table.count())) {
      for (const uint32_t entry : GPUitemsInBlock(args.table.tracks[track].nHits).from(args.table.tracks[track].firstHit)) {
        const Vector<float> at = all.placeOf(static_cast<int32_t>(entry), args.requests[track].time0);
        const uint32_t shared = TrackHit<float>{args.pool[entry]}.isShared() ? 1 : 0;
        args.residuals[entry] = {0, 0, unknown, unknown, at.x, at.y, at.z, 0, 0, unknown, unknown, shared, 0};
      }
    }
  }
};

// Gives the tracks what the fits of their legs have found. A thread takes a track.
struct GPUTPCTrackRenewer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  enum Round {
    kFirstFit,  // renews all. A track whose fit fails loses GPUTPC_TRACK_OK
    kOtherMass, // leaves dE/dx as it is, and a track whose fit fails too
    kFiltered   // leaves dE/dx and the mass as they are
  };
  struct Args {
    Span<const FitRequest> requests;
    TrackLegs legs;
    Span<const LegFit> fits;
    TrackTable table;
    int32_t round;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t track : GPUitems(args.table.count())) {
      if (args.requests[track].isWanted && !renew(param, args, track) && args.round != kOtherMass) {
        args.table.tracks[track].flags &= ~static_cast<uint32_t>(GPUTPC_TRACK_OK);
      }
    }
  }

  // A looper may have kept too few hits of a leg to fit it. Its parameters are then those of the next leg.
  GPUdi() static bool renew(Param param, const Args& args, uint32_t index)
  {
    const HitRange legs = args.legs.ofTrack[index];
    int32_t first = -1, last = -1, ndf = 0;
    float chi2 = 0;
    for (int32_t leg = legs.first; leg < legs.first + legs.count; leg++) {
      if (args.fits[leg].nRows > 0) {
        first = first < 0 ? leg : first, last = leg;
        chi2 += args.fits[leg].chi2, ndf += degreesOfFreedom(param, args.fits[leg].nRows);
      }
    }
    if (first < 0 || (first != legs.first && args.round == kOtherMass)) {
      return false;
    }
    gputpc_track track = args.table.tracks[index];
    gputpc_track_extras extras = args.table.extras[index];
    track.chi2 = chi2, track.ndf = ndf;
    setInnerParameters(track, inFlight(param, args.fits[first].first, args.legs.records[first].inward != 0));
    setOuterParameters(track, inFlight(param, args.fits[last].last, args.legs.records[last].inward != 0));
    if (args.round == kFirstFit) {
      setDEdx(track, extras, args.fits[first].dEdx);
    }
    if (args.round != kFiltered) {
      extras.side = toInt(wedgesOf(param).side(args.fits[first].first.wedge));
      extras.mass = args.requests[index].mass, extras.charge = args.requests[index].charge;
    }
    args.table.tracks[index] = track;
    args.table.extras[index] = extras;
    return true;
  }
};

} // namespace gputpc::gpu
