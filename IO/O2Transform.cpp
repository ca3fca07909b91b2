#include "IO/O2Transform.h"

#include <cmath>
#include <cstring>

#include "IO/O2Splines.h"
#include "IO/RawDump.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr const char* kTransformFile = "tpctransform.dump";
constexpr double kTolerance = 8e-4;    // cm, between two knots of the table along one of its axes
constexpr int32_t kMostKnotsInRow = 4096; // 270 MB

// The correction is a sum of up to three maps, whose weights follow the luminosity.
class O2Correction {
 public:
  O2Correction(const std::filesystem::path& folder, const O2Splines& main)
  {
    constexpr size_t kHelperBytes = 80, kModeAt = 8, kScaleAt = 32;
    int32_t mode = 0;
    float scale = 0;
    if (const auto helper = folder / "tpctransformhelper.dump"; exists(helper)) {
      const std::vector<uint8_t> content = readPlainDump(helper, kHelperBytes, kHelperBytes);
      std::memcpy(&mode, &content[kModeAt], sizeof(mode));
      std::memcpy(&scale, &content[kScaleAt], sizeof(scale));
    }
    const bool addsDerivative = mode == 1 || mode == 2;
    if (!main.corrects() || (scale < 0 && !addsDerivative)) {
      return;
    }
    const auto reference = folder / "tpctransformref.dump", shape = folder / "tpctransformmshape.dump";
    const bool interpolates = mode == 0 && scale > 0 && exists(reference);
    mTerms.emplace_back(&main, interpolates ? scale : 1);
    if (interpolates || (addsDerivative && exists(reference))) {
      mTerms.emplace_back(&mReference.emplace(reference), interpolates ? 1 - scale : scale);
    }
    if (exists(shape)) {
      mTerms.emplace_back(&mShape.emplace(shape), 1);
    }
  }

  std::vector<std::pair<O2RowSpline, double>> ofRow(size_t sector, size_t row) const
  {
    std::vector<std::pair<O2RowSpline, double>> terms;
    terms.reserve(mTerms.size());
    for (const auto& [splines, weight] : mTerms) {
      terms.emplace_back(splines->spline(sector, row), weight);
    }
    return terms;
  }

 private:
  std::optional<O2Splines> mReference, mShape;
  std::vector<std::pair<const O2Splines*, double>> mTerms;
};

// Where O2 puts a cluster of one row, less where the detector and a plain drift put it.
class O2Row {
 public:
  O2Row(const O2Splines& main, const O2Correction& correction, const Detector& detector, size_t sectorRow)
      : mMain(main),
        mSector(sectorRow / detector.rows.size()),
        mRow(main.row(sectorRow % detector.rows.size())),
        mPlain(detector.rows[sectorRow % detector.rows.size()]),
        mHalfLength(detector.halfLength),
        mSide(std::cmp_less(mSector, detector.sectorsPerSide) ? 1 : -1),
        mTerms(correction.ofRow(mSector, sectorRow % detector.rows.size()))
  {
  }

  // At shares of the row and of the full drift.
  Shift at(double across, double depth) const
  {
    const O2Splines::Drift drift = mMain.drift();
    const auto [sine, cosine] = mMain.sineAndCosine(mSector);
    const double pads = (across - 0.5) * mRow.lastPad, u = pads * mRow.padWidth, bins = (depth * mHalfLength - drift.length) / drift.perBin;
    const double v = bins * (drift.perBin + drift.perBinAndY * (mSide * u * cosine + double{mRow.x} * sine)) + drift.length;
    Shift sum{mRow.x, u, v};
    for (const auto& [spline, weight] : mTerms) {
      std::ranges::transform(sum, spline.at(u, v), sum.begin(), [weight = weight](double a, double b) { return a + weight * b; });
    }
    const double x = sum[0], y = mSide * sum[1], z = mSide * (mMain.length(mSector) - sum[2]) + mMain.shiftOfZ();
    const double flight = mSide * drift.flightPerCm * std::sqrt(x * x + y * y + (z - drift.vertexZ) * (z - drift.vertexZ));
    return {x - mPlain.x, y - mSide * pads * mPlain.padWidth, z + flight - mSide * (1 - depth) * mHalfLength};
  }

  // The most that a straight line between two knots is off, along the pads or the drift.
  double errorBetween(int32_t knots, bool alongPads) const
  {
    constexpr int32_t kLines = 5;
    double most = 0;
    for (int32_t line = 0; line < kLines; line++) {
      const auto along = [&](double knot) {
        const double share = knot / (knots - 1), other = line / (kLines - 1.);
        return alongPads ? at(share, other) : at(other, share);
      };
      for (int32_t knot = 1; knot < knots; knot++) {
        const Shift before = along(knot - 1), middle = along(knot - 0.5), after = along(knot);
        for (size_t i = 0; i < middle.size(); i++) {
          most = std::max(most, std::abs((before[i] + after[i]) / 2 - middle[i]));
        }
      }
    }
    return most;
  }

 private:
  const O2Splines& mMain;
  size_t mSector;
  O2Splines::Row mRow;
  PadRow mPlain;
  double mHalfLength, mSide;
  std::vector<std::pair<O2RowSpline, double>> mTerms;
};

struct TableAxis {
  int32_t knots = 3; // two would miss a shape that is odd about the middle
  double error = 0;
};

// The fewest knots that keep a sample of the rows within the tolerance. The error falls with the square of their distance.
TableAxis chooseAxis(std::span<const O2Row> sample, bool alongPads)
{
  for (TableAxis axis;;) {
    axis.error = 0;
    for (const O2Row& row : sample) {
      axis.error = std::max(axis.error, row.errorBetween(axis.knots, alongPads));
    }
    if (axis.error <= kTolerance || axis.knots == limits::kCorrectionKnots) {
      return axis;
    }
    axis.knots = static_cast<int32_t>(std::min<double>(2 + (axis.knots - 1) * std::sqrt(axis.error / kTolerance), limits::kCorrectionKnots));
  }
}

void tabulate(const O2Splines& main, const O2Correction& correction, FrameDescription& frame)
{
  constexpr size_t kSampleStep = 31; // no divisor of the number of rows, so that all take part
  std::vector<O2Row> sample;
  for (size_t sectorRow = 0; sectorRow < sectorRowCount(frame.detector); sectorRow += kSampleStep) {
    sample.emplace_back(main, correction, frame.detector, sectorRow);
  }
  const TableAxis pads = chooseAxis(sample, true), drift = chooseAxis(sample, false);
  const double coarser = std::max(std::sqrt(1. * pads.knots * drift.knots / kMostKnotsInRow), 1.);
  if (const double error = (pads.error + drift.error) * coarser * coarser; error > 2.5 * kTolerance) {
    frame.warnings.push_back(fmt::format("the splines of {} are so rough that their table is up to {:.0f} um off", kTransformFile, 1e4 * error));
  }
  CorrectionMap& map = frame.calibration.correction = {static_cast<int32_t>(pads.knots / coarser), static_cast<int32_t>(drift.knots / coarser), {}};
  map.shifts.reserve(sectorRowCount(frame.detector) * map.padKnots * map.driftKnots * 3);
  for (size_t sectorRow = 0; sectorRow < sectorRowCount(frame.detector); sectorRow++) {
    const O2Row row(main, correction, frame.detector, sectorRow);
    for (int32_t knot = 0; knot < map.padKnots * map.driftKnots; knot++) {
      const auto [padKnot, driftKnot] = std::div(knot, map.driftKnots);
      for (const double shift : row.at(padKnot / (map.padKnots - 1.), driftKnot / (map.driftKnots - 1.))) {
        map.shifts.push_back(static_cast<float>(shift));
      }
    }
  }
  if (std::ranges::all_of(map.shifts, [](float shift) { return std::abs(shift) < kTolerance; })) {
    map = {};
  }
}

} // namespace

void readO2Transform(const std::filesystem::path& folder, FrameDescription& frame)
{
  const std::filesystem::path file = folder / kTransformFile;
  if (!exists(file)) {
    fail("{}: it is missing, and only it holds the drift velocity; add it, or describe the run in a {}", file.string(), kFrameFile);
  }
  const O2Splines main(file);
  const O2Splines::Drift drift = main.drift();
  frame.calibration.driftPerBin = drift.perBin;
  frame.calibration.timeOffset = drift.firstBin - drift.length / drift.perBin;
  within(file, [&] {
    checkCalibrationNumbers(frame.calibration);
    for (size_t row = 0; row < frame.detector.rows.size(); row++) {
      if (const int32_t pads = frame.detector.rows[row].pads; main.row(row).lastPad != pads - 1) {
        fail("its row {} ends at pad {}, but ALICE's has {} pads", row, main.row(row).lastPad, pads);
      }
    }
  });
  tabulate(main, O2Correction(folder, main), frame);
  within(file, [&] { checkCalibration(frame.calibration, frame.detector); });
}

} // namespace gputpc::internal
