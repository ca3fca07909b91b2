// Tracks whose clusters are listed one track after the other, with nothing between. Any run of them then has one stretch of the list.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "gputpc/records.h"

namespace gputpc::gpu {

class PackedTracks {
 public:
  // It copies only if they are not packed yet.
  PackedTracks(std::span<const gputpc_track> tracks, std::span<const uint32_t> hits) : mGiven(tracks), mHits(hits)
  {
    mStarts.push_back(0);
    for (const gputpc_track& track : tracks) {
      mWasPacked = mWasPacked && track.firstHit == mStarts.back();
      mStarts.push_back(mStarts.back() + track.nHits);
    }
    mWasPacked = mWasPacked && mStarts.back() == hits.size();
    if (!mWasPacked) {
      for (const gputpc_track& track : tracks) {
        std::ranges::copy(hits.subspan(track.firstHit, track.nHits), std::back_inserter(mCopiedHits));
      }
      mHits = mCopiedHits;
    }
  }
  PackedTracks(const PackedTracks&) = delete;
  PackedTracks& operator=(const PackedTracks&) = delete;

  bool wasPacked() const { return mWasPacked; }
  std::span<const uint32_t> hits() const { return mHits; }
  // For the number of tracks it gives the end.
  size_t startOf(size_t track) const { return mStarts[track]; }

  // The tracks from `first` to `end`, whose firstHit counts from the first one's. `spare` holds them if they have to be copied.
  std::span<const gputpc_track> run(size_t first, size_t end, std::vector<gputpc_track>& spare) const
  {
    if (mWasPacked && first == 0) {
      return mGiven.first(end);
    }
    spare.clear();
    for (size_t i = first; i < end; i++) {
      spare.emplace_back(mGiven[i]).firstHit = static_cast<uint32_t>(mStarts[i] - mStarts[first]);
    }
    return spare;
  }

 private:
  std::span<const gputpc_track> mGiven;
  std::span<const uint32_t> mHits;
  std::vector<uint32_t> mCopiedHits;
  std::vector<size_t> mStarts;
  bool mWasPacked = true;
};

} // namespace gputpc::gpu
