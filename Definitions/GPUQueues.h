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

// For items of very unequal length: a thread takes the next one that is left. A kernel makes it with GPUqueue(count, counter).
class ItemQueue {
 public:
  GPUdi() ItemQueue(uint32_t count, Span<uint32_t> counter, uint32_t thread, uint32_t threads)
      : mCount(count), mCounter(counter), mThread(thread), mThreads(threads)
  {
  }

  // An item, counted from `first`, or kNoItem.
  GPUdi() int32_t take(uint32_t first = 0)
  {
    if (mOwn.first == mOwn.last && mOwn.last < mCount) {
      const uint32_t next = min(takeSeveral(kItemsPerAtomic), mCount);
      mOwn = {next, min(next + kItemsPerAtomic, mCount), 1};
    }
    return mOwn.first < mOwn.last ? static_cast<int32_t>(first) + mOwn.take() : kNoItem;
  }

  // The first of so many, which may lie beyond the count.
  GPUdi() uint32_t takeSeveral(uint32_t atOnce)
  {
    if (kItemsPerAtomic > 1) {
      return fetchAdd(mCounter[0], atOnce);
    }
    // A GPU's threads begin with their own, or those that start first would crowd a small event on to a few multiprocessors.
    const bool isFirst = !mHasBegun;
    mHasBegun = true;
    return isFirst ? mThread * atOnce : mThreads * atOnce + fetchAdd(mCounter[0], atOnce);
  }

 private:
  uint32_t mCount;
  Span<uint32_t> mCounter;
  uint32_t mThread, mThreads;
  IndexRange mOwn{0, 0, 1};
  bool mHasBegun = false;
};

#define GPUqueue(count, counter) ItemQueue(count, counter, get_global_id(0), get_global_size(0))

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
