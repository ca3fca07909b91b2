// Frozen. A range coder: each symbol narrows an interval to its share, and leading bytes leave as soon as the interval is small.
#pragma once

#include "Definitions/GPULanes.h"

namespace gputpc::gpu::archive {

constexpr uint32_t kLeastRange = 1U << 24;

class RangeEncoder {
 public:
  // It counts the bytes that find no room.
  GPUdi() explicit RangeEncoder(Span<uint32_t> words) : mWords(words) {}

  GPUdi() uint32_t range() const { return mRange; }
  // To `count` units from unit `first` on.
  GPUdi() void narrow(uint32_t unit, uint32_t first, uint32_t count)
  {
    mLow += unit * first;
    for (mRange = unit * count; mRange < kLeastRange; mRange <<= 8) {
      shiftOut();
    }
  }

  // Returns the number of bytes. A decoder reads zeros after them, so one more byte is enough to name a point in the interval.
  GPUdi() uint32_t finish()
  {
    mLow = (mLow + kLeastRange - 1) & ~uint64_t{kLeastRange - 1};
    shiftOut(), shiftOut();
    const uint32_t bytes = mBytes;
    while (mBytes % 4 != 0) {
      put(0);
    }
    return bytes;
  }

 private:
  // A byte, and any 0xFF after it, wait for as long as a carry may still reach them.
  GPUdi() void shiftOut()
  {
    if (const auto top = static_cast<uint32_t>(mLow >> 24); top != 0xFF || mWaiting == 0) {
      for (; mWaiting > 0; mWaiting--) {
        put((mFirstWaiting + (top >> 8)) & 255);
        mFirstWaiting = 0xFF;
      }
      mFirstWaiting = top & 255;
    }
    mWaiting++;
    mLow = (mLow & (kLeastRange - 1)) << 8;
  }

  GPUdi() void put(uint32_t byte)
  {
    mWord = mWord >> 8 | byte << 24;
    if (mBytes % 4 == 3 && mBytes / 4 < mWords.size) {
      mWords[mBytes / 4] = mWord;
    }
    mBytes++;
  }

  Span<uint32_t> mWords;
  uint64_t mLow = 0;
  uint32_t mRange = 0xFFFFFFFF;
  uint32_t mFirstWaiting = 0, mWaiting = 0;
  uint32_t mWord = 0, mBytes = 0;
};

class RangeDecoder {
 public:
  GPUdi() explicit RangeDecoder(Span<const uint8_t> bytes) : mBytes(bytes)
  {
    for (int32_t i = 0; i < 5; i++) {
      shiftIn();
    }
  }

  GPUdi() uint32_t range() const { return mRange; }
  // The unit in which the coded point lies. Damaged bytes may give any.
  GPUdi() uint32_t unitsBefore(uint32_t unit) const { return mPoint / unit; }
  GPUdi() void narrow(uint32_t unit, uint32_t first, uint32_t count)
  {
    mPoint -= unit * first;
    for (mRange = unit * count; mRange < kLeastRange; mRange <<= 8) {
      shiftIn();
    }
  }

 private:
  // It reads one byte ahead, which hides the wait.
  GPUdi() void shiftIn()
  {
    mPoint = mPoint << 8 | mAhead;
    mAhead = mNext < mBytes.size ? mBytes[mNext] : 0;
    mNext++;
  }

  Span<const uint8_t> mBytes;
  uint32_t mPoint = 0, mRange = 0xFFFFFFFF;
  uint32_t mNext = 0, mAhead = 0;
};

} // namespace gputpc::gpu::archive
