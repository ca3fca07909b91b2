// A bit for each hit that a tracklet of an earlier round holds. Unlike the hits' owners, the bits fit the cache.
#pragma once

#include "Definitions/GPUMath.h"

namespace gputpc::gpu {

struct TakenHits {
  static constexpr int32_t kMostAtOnce = 30;

  Span<const uint32_t> words; // with one to spare

  template <class I>
  GPUdi() auto holds(I hit) const
  {
    return holds(wordOf(hit), hit);
  }
  // The same in two steps, between which the wait for memory can pass.
  template <class I>
  GPUdi() I wordOf(I hit) const
  {
    return gather(words, hit >> 5);
  }
  template <class I>
  GPUdi() static auto holds(I word, I hit)
  {
    return (word >> (hit & 31) & 1) != 0;
  }

  // A bit for each free one among `count` hits from `first` on, of which it looks at kMostAtOnce.
  template <class I>
  GPUdi() I freeAmong(I first, I count) const
  {
    const I low = gather(words, first >> 5), high = gather(words, (first >> 5) + 1), shift = first & 31;
    const I taken = (low >> shift & I(0x7FFFFFFF) >> max(shift - 1, I(0))) | high << (31 - shift) << 1;
    return (taken ^ -1) & ((I(1) << clamp(count, 0, kMostAtOnce)) - 1);
  }

  // The free hit from `hit` on that follows `skipped` others, or `end`.
  GPUdi() int32_t nextFree(int32_t hit, int32_t skipped, int32_t end) const
  {
    for (; hit < end; hit = (hit | 31) + 1) {
      uint32_t free = ~words[hit >> 5] >> (hit & 31);
      if (countBits(free) > skipped) {
        for (; skipped > 0; skipped--) {
          free &= free - 1;
        }
        return min(hit + *bitsIn(free), end);
      }
      skipped -= countBits(free);
    }
    return end;
  }
};

} // namespace gputpc::gpu
