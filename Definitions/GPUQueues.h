// Lists that all threads of a launch take from or add to, through a counter that starts as 0. No result may depend on their order.
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Definitions/GPUKernelTemplate.h"

namespace gputpc::gpu {

// A GPU serves a whole warp with one atomic. A CPU's threads would queue for the counter, so each moves many items at once.
#ifdef GPUTPC_DEVICE_CODE
constexpr uint32_t kItemsPerAtomic = 1;
#else
constexpr uint32_t kItemsPerAtomic = 64;
#endif

// For items of very unequal length: a thread takes the next one that is left.
class ItemQueue {
 public:
  GPUdi() ItemQueue(uint32_t first, uint32_t count, Span<uint32_t> counter) : mFirst(first), mCount(count), mCounter(counter) {}

  // An item, or kNoItem.
  GPUdi() int32_t take()
  {
    if (mOwn.first == mOwn.last && mOwn.last < mCount) {
      const uint32_t next = min(fetchAdd(mCounter[0], kItemsPerAtomic), mCount);
      mOwn = {next, min(next + kItemsPerAtomic, mCount), 1};
    }
    return mOwn.first < mOwn.last ? static_cast<int32_t>(mFirst) + mOwn.take() : kNoItem;
  }

 private:
  uint32_t mFirst, mCount;
  Span<uint32_t> mCounter;
  IndexRange mOwn{0, 0, 1};
};

// The list must have room. A thread calls flush() after its last item.
template <class T>
class ListFiller {
 public:
  GPUdi() ListFiller(Span<T> list, Span<uint32_t> counter) : mList(list), mCounter(counter) {}

  GPUdi() void add(T item)
  {
    mHeld[mCount++] = item;
    if (mCount == kItemsPerAtomic) {
      flush();
    }
  }
  GPUdi() void flush()
  {
    const uint32_t first = mCount > 0 ? fetchAdd(mCounter[0], mCount) : 0;
    for (uint32_t i = 0; i < mCount; i++) {
      mList[first + i] = mHeld[i];
    }
    mCount = 0;
  }

 private:
  Span<T> mList;
  Span<uint32_t> mCounter;
  T mHeld[kItemsPerAtomic];
  uint32_t mCount = 0;
};

} // namespace gputpc::gpu
