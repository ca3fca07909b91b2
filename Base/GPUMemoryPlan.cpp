#include "Base/GPUMemoryPlan.h"

#include <algorithm>
#include <numeric>

namespace gputpc::gpu {

// The largest buffer goes first, and each takes the lowest gap among those that live at the same time.
MemoryPlan::MemoryPlan(std::span<const Schedule::Buffer> buffers, bool readsInputInPlace) : offsets(buffers.size())
{
  constexpr size_t kAlignment = 256;
  const auto roomOf = [&](size_t i) { return (buffers[i].bytes / kAlignment + 1) * kAlignment; };
  std::vector<size_t> bySize(buffers.size()), placed; // the second by offset
  std::iota(bySize.begin(), bySize.end(), 0);
  std::ranges::stable_sort(bySize, std::greater(), roomOf);
  for (const size_t i : bySize) {
    const Schedule::Buffer& buffer = buffers[i];
    if (buffer.firstUse == Schedule::kNever || (readsInputInPlace && buffer.isUploaded)) {
      continue;
    }
    for (const size_t other : placed) {
      const bool liveTogether = buffer.firstUse <= buffers[other].lastUse && buffers[other].firstUse <= buffer.lastUse;
      if (liveTogether && offsets[other] < offsets[i] + roomOf(i)) {
        offsets[i] = std::max(offsets[i], offsets[other] + roomOf(other));
      }
    }
    placed.insert(std::ranges::upper_bound(placed, offsets[i], {}, [&](size_t other) { return offsets[other]; }), i);
    bytes = std::max(bytes, offsets[i] + roomOf(i));
  }
}

} // namespace gputpc::gpu
