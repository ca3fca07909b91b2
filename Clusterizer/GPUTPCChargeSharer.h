// Gives each peak its share of the cells around it, as the peaks would fill them:
//
//   share = w of this peak / sum of w over it and its neighbours,     w = height exp(-pads^2 / 2 width^2) exp(-bins^2 / 2 width^2)
//
// A lane takes a peak. It works on a patch of 7 x 7 cells in registers, and on the eight patches around that where clusters are wide.
#pragma once

#include "Clusterizer/GPUClusterMaker.h"

namespace gputpc::gpu {

struct GPUTPCChargeSharer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Clustering;
  static constexpr int32_t kReach = 3, kPatch = 2 * kReach + 1;
  enum : uint8_t {
    kHasKin = 1, // another peak is of its cluster
    kSpills = 2, // it has no rival, and charge beyond its reach
    kIsLong = 4  // its share alone may be a pair
  };
  struct Args {
    Readings readings;
    PeakList list;
    PeakNeighbours neighbours;
    Span<const int32_t> summits;
    Span<PeakShare<float>> shares;    // out, but not for those summits
    Span<PackedCluster<float>> plain; // out: the cluster of a summit without remarks, as most are. Else an absent one
    Span<uint8_t> remarks;            // out
    FinderTask task;
  };

  // One factor of w, in the cells of a patch. (1 + x / 8)^-8 stands for exp(-x), as its longer tails suit streaks.
  template <class F>
  struct Profile {
    static constexpr float kPower = 8;
    F at[kPatch];

    GPUdi() Profile(Int<F> stepsFromMiddle, F falloff, F height)
    {
      const F centre = toFloat(stepsFromMiddle) * (1.F / kPlaceSteps);
      GPUunroll() for (int32_t i = 0; i < kPatch; i++) { at[i] = height * of(square(toFloat(i - kReach) - centre) * falloff); }
    }
    // Of x / 8.
    GPUdi() static F of(F eighth) { return roughReciprocal(square(square(square(1 + eighth)))); }
  };

  template <class F>
  struct Work {
    Int<F> index;
    ChargePeak<F> peak;
    SpotOf<F> falloff;
    PeakShare<F> share;
    Mask<F> hasKin, spills;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const int32_t nPeaks = args.list.count();
    ImagePrefetcher prefetcher;
    for (const uint32_t group : GPUlaneGroups(nPeaks)) {
      const LaneItems<F> items(group, nPeaks);
      const ChargePeak<F> peak = gather(args.list.peaks, items.index);
      const RowCharges<F> row(param, args.readings, args.task, peak.sector(), peak.row());
      prefetcher.advanceTo(row.image, peak.topBin());
      const SpotOf<F> widths2 = row.usualWidths2();
      constexpr float kScale = 0.5F / Profile<F>::kPower;
      Work<F> work{items.index, peak, {kScale / widths2.pad, kScale / widths2.bin}, {}, false, false};
      const auto isWide = [&](F width2) { return square(args.task.settings.crowdedReach) * width2 > square(kReach + 1.F); };
      const int32_t beside = any(isWide(widths2.pad)) ? kPatch : 0, beyond = any(isWide(widths2.bin)) ? kPatch : 0;
      GPUnounroll() for (int32_t bins = -beyond; bins <= beyond; bins += kPatch)
      {
        GPUnounroll() for (int32_t pads = -beside; pads <= beside; pads += kPatch)
        {
          addPatch(args, row, {pads, bins}, isWide(widths2.pad) || Mask<F>(pads == 0), work);
        }
      }
      const Int<F> remarks = kHasKin * oneIf<F>(work.hasKin) + kSpills * oneIf<F>(work.spills) +
                             kIsLong * oneIf<F>(mayBePair(param, args.task.settings, work.share.moments, widths2));
      const Mask<F> isPlain = remarks == 0 && gather(args.summits, items.index) == items.index;
      const Mask<F> isKept = isPlain && peak.height > 0 && isAboveNoise(row, args.task, peak, work.share.moments.q);
      PackedCluster<F> plain = Blob<F>::of(work.share, peak.height).packed(peak, row.image.pads, args.task.timeBins);
      plain.charges = select(isKept, plain.charges, Int<F>(0));
      for (const int32_t i : lanesOf(items.active && !isPlain)) {
        args.shares[group + i] = lane(work.share, i);
      }
      for (const int32_t i : lanesOf(items.active)) {
        args.plain[group + i] = lane(plain, i);
        args.remarks[group + i] = static_cast<uint8_t>(lane(remarks, i));
      }
    }
  }

  // The weights of a peak's neighbours in a patch.
  template <class F>
  struct Others {
    F weights[kPatch][kPatch];
    F ofKin = 0, ofRivals = 0; // in its middle

    GPUdi() Others(const Args& args, const Work<F>& work, Int<F> middlePad, Int<F> middleBin)
    {
      GPUunroll() for (int32_t t = 0; t < kPatch; t++)
      {
        GPUunroll() for (int32_t i = 0; i < kPatch; i++) { weights[t][i] = kTiny; }
      }
      const Int<F> count = gather(args.neighbours.counts, work.index), summit = gather(args.summits, work.index);
      GPUnounroll() for (int32_t slot = 0; any(slot < count); slot++)
      {
        const Int<F> index = select(slot < count, gather(args.neighbours.lists, args.neighbours.entryOf(work.index, slot)), work.index);
        const ChargePeak<F> other = gather(args.list.peaks, index);
        const Profile<F> inPad(other.pad - middlePad * kPlaceSteps, work.falloff.pad, 1);
        const Profile<F> inTime(other.time - middleBin * kPlaceSteps, work.falloff.bin, select(slot < count, other.height, F(0)));
        GPUunroll() for (int32_t t = 0; t < kPatch; t++)
        {
          GPUunroll() for (int32_t i = 0; i < kPatch; i++) { weights[t][i] = fma(inPad.at[i], inTime.at[t], weights[t][i]); }
        }
        const Mask<F> isKin = gather(args.summits, index) == summit;
        const F pull = inPad.at[kReach] * inTime.at[kReach];
        ofKin += select(isKin, pull, F(0)), ofRivals += select(isKin, F(0), pull);
      }
    }
  };

  // `shift` is from the peak to the patch's middle.
  template <class F>
  GPUdi() static void addPatch(const Args& args, const RowCharges<F>& row, Cell shift, Mask<F> isWanted, Work<F>& work)
  {
    constexpr float kLeastShare = 0.05F, kLeastSpill = 0.01F;
    const Int<F> middlePad = work.peak.topPad() + shift.pad, middleBin = work.peak.topBin() + shift.bin;
    const Others<F> others(args, work, middlePad, middleBin);
    const Profile<F> inPad(work.peak.pad - middlePad * kPlaceSteps, work.falloff.pad, 1);
    const Profile<F> inTime(work.peak.time - middleBin * kPlaceSteps, work.falloff.bin, select(isWanted, work.peak.height, F(0)));
    const F atReach = Profile<F>::of(square(args.task.settings.crowdedReach) * (0.5F / Profile<F>::kPower));
    const F leastWeight = atReach * work.peak.height;

    const Int<F> firstPad = clamp(middlePad - kReach, -kColumnPads, row.image.pads);
    const Octet<F> lineBefore = row.image.octetFrom(firstPad, middleBin - kReach - 1);
    PadResponse<F> pads[kPatch];
    F before[kPatch];
    GPUunroll() for (int32_t i = 0; i < kPatch; i++) { pads[i] = row.responseOf(firstPad + i), before[i] = toFloat(lineBefore[i]); }
    Moments<F> moments{};
    F contestedInPad = 0, contestedInTime = 0, spilt = 0;
    GPUunroll() for (int32_t t = 0; t < kPatch; t++)
    {
      const Octet<F> samples = row.image.octetFrom(firstPad, middleBin + t - kReach);
      LineMoments<F> line;
      GPUunroll() for (int32_t i = 0; i < kPatch; i++)
      {
        const Cell cell{i - kReach, t - kReach};
        const F sample = toFloat(samples[i]), charge = pads[i].chargeOf(sample, before[i], row.tail), weight = inPad.at[i] * inTime.at[t];
        const F share = weight * quickReciprocal(weight + others.weights[t][i]);
        const F own = select(weight > leastWeight && share > kLeastShare, charge * share, F(0));
        line.add(toFloat(cell.pad), own);
        (abs(cell.pad) >= abs(cell.bin) ? contestedInPad : contestedInTime) += floatWithBits(min(bitsOf(own), bitsOf(abs(charge - own))));
        spilt += cell.size() == kReach ? charge : charge - own;
        before[i] = sample;
      }
      moments.add(toFloat(t - kReach), line);
    }

    const F byRivals = others.ofRivals / max(others.ofRivals + others.ofKin, F(kTiny));
    work.share.moments.add(shift.size() == 0 ? Moments<F>(moments) : moments.moved(shift.spot()));
    work.share.contestedInPad += byRivals * contestedInPad, work.share.contestedInTime += byRivals * contestedInTime;
    if (shift.size() == 0) {
      work.hasKin = others.ofKin > 0, work.spills = others.ofRivals == 0 && spilt > kLeastSpill * moments.q;
    }
  }
};

} // namespace gputpc::gpu
