// Damages a sound transform of O2's, and evaluates its splines.
#include "FuzzInput.h"
#include "IO/BuiltInDetectors.h"
#include "IO/O2Splines.h"
#include "test/interface/O2Files.h"

using namespace gputpc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
  constexpr size_t kStart = 4700, kEnd = 720; // the object and the first rows; the grid, its knots and the values
  static const std::string sound = test::transformDump(internal::aliceRun3(), [](int knot) { return static_cast<float>(knot); });
  std::string bytes = sound;
  const auto all = std::as_writable_bytes(std::span(bytes));
  fuzz::damage(all.first(kStart), {data, size / 2}, kStart);
  fuzz::damage(all.last(kEnd), {data + size / 2, size - size / 2}, kEnd);
  return fuzz::feed(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), [](const auto& file) {
    const internal::O2Splines splines(file);
    const internal::O2RowSpline spline = splines.spline(35, 0);
    const auto at = [&](double across, double depth) { return spline.at(40 * across - 20, 300 * depth - 25); };
    Calibration calibration;
    internal::sampleCorrection(calibration, 1, [&](size_t) { return internal::RowCorrection{at, spline.knots()}; });
  });
}
