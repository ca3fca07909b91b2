// The caller's memory, on the host or on a GPU, by its address. python/gputpc/_buffers.py finds it and keeps it alive.
#pragma once

#include <optional>
#include <tuple>

#include "gputpc/Tracker.h"
#include "python/bindings/Arrays.h"

namespace gputpc::python {

// The address, the bytes, and whether it lies on the device.
using Stretch = std::tuple<uintptr_t, size_t, bool>;
// The clusters if they are no NumPy array; the buffers for tracks, extras and hits; the stream.
using Stretches = std::tuple<std::optional<Stretch>, Stretch, Stretch, Stretch, uintptr_t>;

template <class... Constraints>
std::tuple<uintptr_t, size_t> stretchOf(const nb::ndarray<nb::c_contig, Constraints...>& array)
{
  return {reinterpret_cast<uintptr_t>(array.data()), array.nbytes()};
}

// Those that fit into it.
template <class Record>
std::span<Record> recordsIn(const Stretch& stretch)
{
  const auto [address, bytes, isOnDevice] = stretch;
  if (address % alignof(Record) != 0 || (std::is_const_v<Record> ? bytes % sizeof(Record) != 0 : bytes > 0 && bytes < sizeof(Record))) {
    throw nb::value_error("the array does not hold whole, aligned records");
  }
  return {reinterpret_cast<Record*>(address), bytes / sizeof(Record)}; // NOLINT(performance-no-int-to-ptr)
}

// Also puts the clusters in, if they are among the stretches.
inline Buffers buffersOf(const Stretches& stretches, Clusters& clusters)
{
  const auto& [records, tracks, extras, hits, stream] = stretches;
  if (records && clusters.nativeInRow.empty()) {
    clusters.points = recordsIn<const gputpc_space_point>(*records);
  } else if (records) {
    clusters.native = recordsIn<const gputpc_cluster>(*records);
  }
  return {recordsIn<gputpc_track>(tracks),     recordsIn<gputpc_track_extras>(extras), recordsIn<uint32_t>(hits), std::get<bool>(tracks),
          records && std::get<bool>(*records), reinterpret_cast<void*>(stream)}; // NOLINT(performance-no-int-to-ptr)
}

} // namespace gputpc::python
