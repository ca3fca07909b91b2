// Between the structs of the C API and those of the C++ API. What toC() returns points into its argument.
#pragma once

#include "IO/checks/Errors.h"
#include "gputpc/Tracker.h"
#include "gputpc/gputpc.h"

namespace gputpc::internal {

template <class T>
T& required(T* pointer, const char* name)
{
  if (pointer == nullptr) {
    fail("{} is null", name);
  }
  return *pointer;
}

template <class T>
std::span<T> arrayOf(T* first, size_t count, size_t most, const char* name)
{
  if (count > most) {
    fail("{} has {} elements, but the limit is {}", name, count, most);
  }
  if (reinterpret_cast<uintptr_t>(first) % alignof(T) != 0) {
    fail("{} is not aligned to {} bytes", name, alignof(T));
  }
  return count == 0 ? std::span<T>() : std::span(&required(first, name), count);
}

// What a gputpc_detector_v2 points into, beside its Detector.
struct DetectorLists {
  std::vector<gputpc_pad_row> rows;
  std::vector<gputpc_material_layer> material;
};

Options optionsFromC(const gputpc_options& options);
Settings settingsFromC(const gputpc_options& options);
Detector fromC(const gputpc_detector& detector);
Detector fromC(const gputpc_detector_v2& detector);
Calibration fromC(const gputpc_calibration& calibration);
Calibration fromC(const gputpc_calibration_v2& calibration);
Clusters fromC(const gputpc_clusters& clusters);
Clusters fromC(const gputpc_clusters_v2& clusters);
Buffers fromC(const gputpc_buffers& buffers);
Tracks fromC(const gputpc_tracks& tracks);
// Only what a refit reads.
Tracks fromC(const gputpc_tracks_v2& tracks);
RefitOptions refitOptionsFromC(uint32_t flags);

gputpc_device toC(const Device& device);
// Fills `lists`, and points into them.
gputpc_detector_v2 toC(const Detector& detector, DetectorLists& lists);
gputpc_calibration_v2 toC(const Calibration& calibration);
gputpc_clusters toC(const Clusters& clusters);
gputpc_raw_data toC(const RawData& raw);
gputpc_tracks_v2 toC(const Tracks& tracks, const Statistics& statistics);
std::vector<gputpc_omission> toC(const std::vector<Omission>& omissions);
std::vector<const char*> toC(const std::vector<std::string>& lines);

// Throws if there is anything that the structs of version 1 would lose. Material is let pass: a host of version 1 gets nothing
// that lies outside the gas.
void checkFitsVersion1(const Detector& detector, const Calibration& calibration);

} // namespace gputpc::internal
