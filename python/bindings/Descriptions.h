// The library's small structs, to and from the Python dataclasses of the same names.
#pragma once

#include <memory>

#include "gputpc/Detector.h"
#include "gputpc/Devices.h"
#include "gputpc/Settings.h"
#include "python/bindings/Arrays.h"

namespace gputpc::python {

Detector detectorFrom(nb::handle object);
CorrectionMap correctionFrom(const std::optional<ArrayIn<float>>& array);
Calibration calibrationFrom(nb::handle object);

// Each gives the keyword arguments of its dataclass.
nb::dict fieldsOf(const Detector& detector);
nb::tuple arrayAndKnotsOf(const CorrectionMap& map, const Owner& owner);
nb::dict fieldsOf(const Calibration& calibration, const Owner& owner); // the maps are flat views
nb::dict fieldsOf(const Device& device);
nb::dict fieldsOf(const SettingInfo& setting);

} // namespace gputpc::python
