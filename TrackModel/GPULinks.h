// Mutual best matching of the ends of tracks, and the bins in which the ends look for each other.
#pragma once

#include "Definitions/GPUBins.h"
#include "Definitions/GPUTrackRecords.h"
#include "Detector/GPUGeometry.h"

namespace gputpc::gpu {

// A rank packs a merit of 1 to 255 above an item's index, so that the highest is unique.
constexpr int32_t kRankIndexBits = 24;

GPUdi() uint32_t rankOf(float merit, uint32_t item)
{
  return static_cast<uint32_t>(toInt(clamp(merit, 0, 1) * 254) + 1) << kRankIndexBits | item;
}
GPUdi() int32_t itemOf(uint32_t rank) { return static_cast<int32_t>(rank & ((1U << kRankIndexBits) - 1)); }

// Makes the choice of `item`, given as the rank of the chosen one.
GPUdi() void choose(Span<Link> links, uint32_t item, uint32_t chosenRank)
{
  if (chosenRank != 0) {
    links[item].choice = itemOf(chosenRank) + 1;
    raiseTo(links[itemOf(chosenRank)].offer, chosenRank - itemOf(chosenRank) + item);
  }
}

// Once all have chosen: the item before and after this one, or -1.
GPUdi() int32_t previousOf(Span<const Link> links, int32_t item) { return links[item].offer == 0 ? -1 : itemOf(links[item].offer); }
GPUdi() int32_t nextOf(Span<const Link> links, int32_t item)
{
  const int32_t chosen = static_cast<int32_t>(links[item].choice) - 1;
  return chosen >= 0 && previousOf(links, chosen) == item ? chosen : -1;
}

// Ends are binned by sector, dip and time.
constexpr int32_t kDipBins = 24;
constexpr uint32_t kMostEndsInSearch = 1024; // a search skips a denser place, which bounds its work

GPUdi() int32_t dipBinOf(float tgl) { return toInt(clamp((1 + tgl / (1 + abs(tgl))) * (kDipBins / 2.F), 0, kDipBins - 1)); }

GPUdi() int32_t endBinOf(Param param, int32_t sector, int32_t dipBin, int32_t tick)
{
  return (sector * kDipBins + dipBin) * param.endTime.count + (tick >> param.endTime.shift & (param.endTime.count - 1));
}

struct EndSearch {
  float tgl, reachTgl;
  int32_t firstTick, lastTick;
};

// The highest rankOf(item) among the ends that a search covers in a sector; that function gives 0 for no match.
template <class Rank>
GPUdi() uint32_t bestEnd(Param param, const Bins& ends, int32_t sector, const EndSearch& search, const Rank& rank)
{
  const TimeBins time = param.endTime;
  const int32_t firstBin = search.firstTick >> time.shift, lastBin = min(search.lastTick >> time.shift, firstBin + time.count - 1);
  uint32_t best = 0;
  for (int32_t dipBin = dipBinOf(search.tgl - search.reachTgl); dipBin <= dipBinOf(search.tgl + search.reachTgl); dipBin++) {
    // One stretch of bins, or two where they wrap round.
    for (int32_t bin = firstBin; bin <= lastBin; bin = (bin | (time.count - 1)) + 1) {
      const int32_t start = endBinOf(param, sector, dipBin, 0) + (bin & (time.count - 1));
      const uint32_t first = ends.starts[start], last = ends.starts[start + min(lastBin, bin | (time.count - 1)) - bin + 1];
      for (uint32_t i = first; i < last && last - first <= kMostEndsInSearch; i++) {
        best = max<uint32_t>(best, rank(static_cast<int32_t>(ends.items[i])));
      }
    }
  }
  return best;
}

} // namespace gputpc::gpu
