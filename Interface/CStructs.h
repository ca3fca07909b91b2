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

Options optionsFromC(const gputpc_options& options);
Settings settingsFromC(const gputpc_options& options);
Detector fromC(const gputpc_detector& detector);
Detector fromC(const gputpc_detector_v2& detector);
Calibration fromC(const gputpc_calibration& calibration);
Clusters fromC(const gputpc_clusters& clusters);
Tracks fromC(const gputpc_tracks& tracks);

gputpc_device toC(const Device& device);
// Fills `rows`, and points into them.
gputpc_detector_v2 toC(const Detector& detector, std::vector<gputpc_pad_row>& rows);
gputpc_calibration toC(const Calibration& calibration);
gputpc_clusters toC(const Clusters& clusters);
gputpc_tracks toC(const Tracks& tracks, const Statistics& statistics);
std::vector<gputpc_omission> toC(const std::vector<Omission>& omissions);
std::vector<const char*> toC(const std::vector<std::string>& lines);

// Throws if the detector has anything that a plain gputpc_detector would lose.
void checkFitsVersion1(const Detector& detector);

} // namespace gputpc::internal
