// Numbers on a device, each buffer in an arena of its own.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "test/backends/Backends.h"

namespace gputpc::gpu {

using Values = std::vector<uint32_t>;

template <class T>
Span<T> allocate(GPUReconstruction& rec, uint32_t arena, uint32_t count)
{
  return {reinterpret_cast<T*>(rec.resizeArena(arena, count * sizeof(T))), count, arena};
}

inline Span<uint32_t> upload(GPUReconstruction& rec, uint32_t arena, const Values& values)
{
  const auto buffer = allocate<uint32_t>(rec, arena, values.size());
  rec.copyToDevice(buffer, values.data(), values.size());
  rec.synchronize();
  return buffer;
}

inline Values download(GPUReconstruction& rec, Span<uint32_t> buffer)
{
  Values values(buffer.size);
  rec.copyToHost(values.data(), buffer, values.size());
  rec.synchronize();
  return values;
}

inline Values randomValues(size_t count)
{
  Values values(count);
  std::generate(values.begin(), values.end(), std::mt19937(count));
  return values;
}

inline void expectScanWorks(GPUReconstruction& rec, uint32_t count)
{
  Values values = randomValues(count + 2); // the scan must leave the first and the last alone
  const auto buffer = upload(rec, count % GPUReconstruction::kArenas, values);
  rec.exclusiveScan(buffer.slice(1, count));
  std::exclusive_scan(values.begin() + 1, values.end() - 1, values.begin() + 1, 0U);
  EXPECT_TRUE(download(rec, buffer) == values) << count << " values";
}

} // namespace gputpc::gpu
