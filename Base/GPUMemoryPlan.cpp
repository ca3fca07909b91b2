#include "Base/GPUMemoryPlan.h"

#include <algorithm>
#include <numeric>

namespace gputpc::gpu {

// The largest buffer goes first, and each takes the lowest gap among those that live at the same time.
MemoryPlan::MemoryPlan(std::span<const Schedule::Buffer> buffers, bool readsInputInPlace, std::span<const Stretch> taken)
    : offsets(buffers.size())
{
  constexpr size_t kAlignment = 256;
  const auto roomOf = [&](size_t size) { return (size / kAlignment + 1) * kAlignment; };
  struct Placed {
    size_t offset, end;
    int32_t firstUse, lastUse;
  };
  std::vector<Placed> placed; // by offset
  const auto add = [&](const Placed& next) {
    placed.insert(std::ranges::upper_bound(placed, next.offset, {}, &Placed::offset), next);
    bytes = std::max(bytes, next.end);
  };
  for (const Stretch& stretch : taken) {
    add({stretch.offset, stretch.offset + roomOf(stretch.bytes), Schedule::kBeforeRun, Schedule::kNever});
  }
  std::vector<size_t> bySize(buffers.size());
  std::iota(bySize.begin(), bySize.end(), 0);
  std::ranges::stable_sort(bySize, std::greater(), [&](size_t i) { return roomOf(buffers[i].bytes); });
  for (const size_t i : bySize) {
    const Schedule::Buffer& buffer = buffers[i];
    if (buffer.firstUse == Schedule::kNever || (readsInputInPlace && buffer.isUploaded)) {
      continue;
    }
    for (const Placed& other : placed) {
      if (buffer.firstUse <= other.lastUse && other.firstUse <= buffer.lastUse && other.offset < offsets[i] + roomOf(buffer.bytes)) {
        offsets[i] = std::max(offsets[i], other.end);
      }
    }
    add({offsets[i], offsets[i] + roomOf(buffer.bytes), buffer.firstUse, buffer.lastUse});
  }
}

} // namespace gputpc::gpu
