#include "IO/O2Transform.h"

#include <cmath>
#include <cstring>

#include "IO/O2Splines.h"
#include "IO/RawDump.h"
#include "IO/SampledCorrection.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr const char* kTransformFile = "tpctransform.dump";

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

  // The shares of the row and of the full drift at which the cubics meet.
  std::array<std::vector<double>, 2> knots() const
  {
    const O2Splines::Drift drift = mMain.drift();
    const double faster = 1 + drift.perBinAndY * mRow.x * mMain.sineAndCosine(mSector)[0] / drift.perBin; // in the row's middle
    std::array<std::vector<double>, 2> shares;
    for (const auto& [spline, weight] : mTerms) {
      const auto [inU, inV] = spline.knots();
      std::ranges::transform(inU, std::back_inserter(shares[0]), [&](double u) { return 0.5 + u / mRow.padWidth / mRow.lastPad; });
      std::ranges::transform(inV, std::back_inserter(shares[1]),
                             [&](double v) { return ((v - drift.length) / faster + drift.length) / mHalfLength; });
    }
    return shares;
  }

 private:
  const O2Splines& mMain;
  size_t mSector;
  O2Splines::Row mRow;
  PadRow mPlain;
  double mHalfLength, mSide;
  std::vector<std::pair<O2RowSpline, double>> mTerms;
};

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
  const O2Correction correction(folder, main);
  const double error = sampleCorrection(frame.calibration, sectorRowCount(frame.detector), [&](size_t sectorRow) {
    const auto row = std::make_shared<O2Row>(main, correction, frame.detector, sectorRow);
    return RowCorrection{[row](double across, double depth) { return row->at(across, depth); }, row->knots()};
  });
  if (error > 2 * kSamplingTolerance) {
    frame.warnings.push_back(
        fmt::format("the correction of {} jumps, or is so rough that it is up to {:.0f} um off", kTransformFile, 1e4 * error));
  }
  within(file, [&] { checkCalibration(frame.calibration, frame.detector); });
}

} // namespace gputpc::internal
