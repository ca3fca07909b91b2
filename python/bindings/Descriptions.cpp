#include "python/bindings/Descriptions.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "gputpc/internal.h"

namespace gputpc::python {
namespace {

void visitRow(auto& row, auto&& visit)
{
  visit("x", row.x);
  visit("height", row.height);
  visit("pad_width", row.padWidth);
  visit("pads", row.pads);
}

void visitLayer(auto& layer, auto&& visit)
{
  visit("radius", layer.radius);
  visit("radiation_lengths", layer.radiationLengths);
  visit("grams_per_cm2", layer.gramsPerCm2);
}

void visitDetector(auto& detector, auto&& visit)
{
  visit("name", detector.name);
  visit("sectors_per_side", detector.sectorsPerSide);
  visit("half_length", detector.halfLength);
  visit("first_sector_angle", detector.firstSectorAngle);
  visit("field_shape", detector.fieldShape);
  visit("radiation_length", detector.radiationLength);
  visit("density", detector.density);
  visit("diffusion_t", detector.diffusionT);
  visit("diffusion_l", detector.diffusionL);
  visit("z_over_a", detector.zOverA);
  visit("excitation_energy", detector.excitationEnergy);
}

void visitResponse(auto& response, auto&& visit)
{
  visit("charge_per_electron", response.chargePerElectron);
  visit("electrons_per_cm", response.electronsPerCm);
  visit("pad_width2", response.padWidth2);
  visit("time_width2", response.timeWidth2);
  visit("threshold", response.threshold);
  visit("dedx_of_mip", response.dEdxOfMip);
  visit("dedx_plateau", response.dEdxPlateau);
  visit("dedx_exponent", response.dEdxExponent);
  visit("noise", response.noise);
  visit("tail", response.tail);
}

void visitCorners(auto& fieldMap, auto&& visit)
{
  visit("min", fieldMap.min);
  visit("max", fieldMap.max);
}

void visitCalibration(auto& calibration, auto&& visit)
{
  visit("bz", calibration.bz);
  visit("continuous", calibration.continuous);
  visit("time_bins", calibration.timeBins);
  visit("drift_per_bin", calibration.driftPerBin);
  visit("time_offset", calibration.timeOffset);
}

auto readerOf(nb::handle object)
{
  return [object](const char* name, auto& field) {
    const nb::object value = object.attr(name);
    if (!nb::try_cast(value, field)) {
      throw nb::type_error(nb::str("{}.{} cannot be {!r:.60}").format(object.type().attr("__name__"), name, value).c_str());
    }
  };
}

auto writerOf(nb::dict& fields)
{
  return [&fields](const char* name, const auto& field) { fields[name] = field; };
}

// Copies a map, if there is one, and returns it for its shape.
template <class T>
std::optional<ArrayIn<T>> readMap(nb::handle object, const char* name, std::vector<T>& values)
{
  std::optional<ArrayIn<T>> map;
  readerOf(object)(name, map);
  if (map) {
    values.assign(map->data(), map->data() + map->size());
  }
  return map;
}

// `names` are in the order of the enumerators. An unknown name gives a value that the library refuses.
template <class Choice>
Choice choiceFrom(nb::handle object, const char* field, std::span<const std::string_view> names)
{
  std::string name;
  readerOf(object)(field, name);
  return static_cast<Choice>(std::ranges::find(names, name) - names.begin());
}

FieldMap fieldMapFrom(nb::handle object)
{
  FieldMap map;
  visitCorners(map, readerOf(object));
  if (const auto values = readMap(object, "values", map.values); values && values->ndim() == 4) {
    for (size_t axis = 0; axis < map.knots.size(); axis++) {
      map.knots[axis] = static_cast<int32_t>(values->shape(axis));
    }
  }
  return map;
}

nb::dict fieldsOfMap(const FieldMap& map)
{
  const auto values = std::make_shared<const std::vector<float>>(map.values);
  nb::dict fields;
  visitCorners(map, writerOf(fields));
  fields["knots"] = map.knots;
  fields["values"] = arrayOf<const float>(std::span(*values), values);
  return fields;
}

} // namespace

Detector detectorFrom(nb::handle object)
{
  Detector detector;
  visitDetector(detector, readerOf(object));
  detector.rowShape = choiceFrom<RowShape>(object, "row_shape", internal::kRowShapeNames);
  detector.sides = choiceFrom<Sides>(object, "sides", internal::kSidesNames);
  const nb::object response = object.attr("response"), fieldMap = object.attr("field_map");
  visitResponse(detector.response, readerOf(response));
  if (!fieldMap.is_none()) {
    detector.fieldMap = fieldMapFrom(fieldMap);
  }
  for (const nb::handle row : nb::object(object.attr("rows"))) {
    visitRow(detector.rows.emplace_back(), readerOf(row));
  }
  for (const nb::handle layer : nb::object(object.attr("material"))) {
    visitLayer(detector.material.emplace_back(), readerOf(layer));
  }
  return detector;
}

CorrectionMap correctionFrom(const std::optional<ArrayIn<float>>& array)
{
  if (!array) {
    return {};
  }
  const auto knots = [&](size_t axis) { return array->ndim() >= 5 ? static_cast<int32_t>(array->shape(axis)) : 0; };
  return {knots(2), knots(3), {array->data(), array->data() + array->size()}};
}

nb::tuple arrayAndKnotsOf(const CorrectionMap& map, const Owner& owner)
{
  return nb::make_tuple(arrayOf<const float>(std::span(map.shifts), owner), map.padKnots, map.driftKnots);
}

Calibration calibrationFrom(nb::handle object)
{
  Calibration calibration;
  visitCalibration(calibration, readerOf(object));
  readMap(object, "dead_pads", calibration.deadPads);
  readMap(object, "row_gain", calibration.rowGain);
  readMap(object, "pad_gain", calibration.padGain);
  readMap(object, "pad_noise", calibration.padNoise);
  for (const auto& [name, map] : {std::pair("correction", &calibration.correction), std::pair("splines", &calibration.splines)}) {
    std::optional<ArrayIn<float>> array;
    readerOf(object)(name, array);
    *map = correctionFrom(array);
  }
  return calibration;
}

nb::dict fieldsOf(const Detector& detector)
{
  nb::list rows;
  for (const PadRow& row : detector.rows) {
    nb::dict fields;
    visitRow(row, writerOf(fields));
    rows.append(fields);
  }
  nb::list material;
  for (const MaterialLayer& layer : detector.material) {
    nb::dict fields;
    visitLayer(layer, writerOf(fields));
    material.append(fields);
  }
  nb::dict fields;
  visitDetector(detector, writerOf(fields));
  fields["rows"] = rows;
  fields["material"] = material;
  fields["row_shape"] = std::string(internal::nameOf(detector.rowShape));
  fields["sides"] = std::string(internal::nameOf(detector.sides));
  nb::dict response;
  visitResponse(detector.response, writerOf(response));
  fields["response"] = response;
  if (!detector.fieldMap.values.empty()) {
    fields["field_map"] = fieldsOfMap(detector.fieldMap);
  }
  return fields;
}

nb::dict fieldsOf(const Calibration& calibration, const Owner& owner)
{
  nb::dict fields;
  visitCalibration(calibration, writerOf(fields));
  for (const auto& [name, map] : {std::pair("correction", &calibration.correction), std::pair("splines", &calibration.splines)}) {
    if (!map->shifts.empty()) {
      fields[name] = arrayAndKnotsOf(*map, owner);
    }
  }
  for (const auto& [name, map] : {std::pair("row_gain", &calibration.rowGain), std::pair("pad_gain", &calibration.padGain),
                                  std::pair("pad_noise", &calibration.padNoise)}) {
    if (!map->empty()) {
      fields[name] = arrayOf<const float>(std::span(*map), owner);
    }
  }
  if (!calibration.deadPads.empty()) {
    fields["dead_pads"] = arrayOf<const uint8_t>(std::span(calibration.deadPads), owner);
  }
  return fields;
}

nb::dict fieldsOf(const Device& device)
{
  nb::dict fields;
  fields["backend"] = backendName(device.backend);
  fields["platform"] = device.platform;
  fields["index"] = device.index;
  fields["name"] = device.name;
  fields["memory_bytes"] = device.memoryBytes;
  fields["is_gpu"] = device.isGPU;
  return fields;
}

nb::dict fieldsOf(const SettingInfo& setting)
{
  nb::dict fields;
  fields["name"] = setting.name;
  fields["is_integer"] = setting.isInteger;
  fields["default"] = setting.byDefault;
  fields["least"] = setting.least;
  fields["most"] = setting.most;
  fields["unit"] = setting.unit;
  fields["help"] = setting.help;
  return fields;
}

} // namespace gputpc::python
