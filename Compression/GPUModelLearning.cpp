#include "Compression/GPUModelLearning.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace gputpc::gpu::archive {
namespace {

using Matrix = std::array<std::array<double, kFeatures>, kFeatures>;

// The sums of f f^T over the samples of one kind. They are exact, so they are the same on every host.
Matrix productsOf(std::span<const Features> samples, int32_t kind)
{
  constexpr size_t kBatch = 256; // its sums fit 32 bits
  Matrix sums{};
  std::array<std::array<int16_t, kBatch>, kFeatures> columns{};
  for (auto next = samples.begin(); next != samples.end();) {
    columns = {};
    for (size_t filled = 0; filled < kBatch && next != samples.end(); ++next) {
      for (int32_t i = 0; next->of[kKind] == kind && i < kKind; i++) {
        columns[i][filled] = next->of[i];
      }
      filled += next->of[kKind] == kind ? 1 : 0;
    }
    for (int32_t i = 0; i < kKind; i++) {
      for (int32_t j = 0; j <= i; j++) {
        sums[i][j] += std::inner_product(columns[i].begin(), columns[i].end(), columns[j].begin(), 0);
      }
    }
  }
  return sums;
}

// Into L D L^T, in place. Row i of L then tells how feature i follows from what is new in each one before it.
void decompose(Matrix& m)
{
  constexpr double kRidge = 256; // holds the weights of features that hardly vary near 0
  for (int32_t i = 0; i < kKind; i++) {
    m[i][i] += kRidge;
    for (int32_t j = 0; j <= i; j++) {
      for (int32_t k = 0; k < j; k++) {
        m[i][j] -= m[i][k] * m[j][k] * m[k][k];
      }
      m[i][j] /= j < i ? m[j][j] : 1;
    }
  }
}

} // namespace

ArchiveModel modelOfRows(const DetectorParam& detector, float driftPerBin, uint32_t timeBins, bool isReduced)
{
  constexpr double kRowsInUnit = 16, kLongest = 1 << 30;
  const auto fixed = [&](double length) {
    return Fixed{
        static_cast<int32_t>(std::clamp(std::round(length / (kRowsInUnit * detector.rowDistance) * Fixed::ratio(1).raw), 4., kLongest))};
  };
  ArchiveModel model{{fixed(4. * driftPerBin), isReduced ? 1 : 0}, timeBins, {}};
  for (const Row<float>& row : std::span(detector.rows, detector.nRows)) {
    const Fixed fourPads = fixed(4. * row.padWidth);
    model.rows.push_back({fixed(row.x), fourPads, fourPads.inverse(), static_cast<int32_t>(std::lround(2 * row.halfWidth / row.padWidth))});
  }
  return model;
}

void learnWeights(ArchiveModel& model, std::span<const Features> samples)
{
  constexpr std::array kTargets{kLogTotal, kSigmaPad, kSigmaTime, kLogPeak};
  for (int32_t kind = 0; kind < kKinds; kind++) {
    Matrix m = productsOf(samples, kind);
    decompose(m);
    for (int32_t prediction = 0; prediction < kPredictions; prediction++) {
      std::array<double, kFeatures> weights = m[kTargets.at(prediction)];
      for (int32_t i = kTargets.at(prediction) - 1; i >= 0; i--) {
        for (int32_t j = 0; j < i; j++) {
          weights[j] -= weights[i] * m[i][j];
        }
        model.weights[(kind * kPredictions + prediction) * kFeatures + i] =
            static_cast<int16_t>(std::clamp<double>(std::round(weights[i] * (1 << kWeightBits)), INT16_MIN, INT16_MAX));
      }
    }
  }
}

std::map<std::string, double> learnLevels(ArchiveModel& model, std::span<const uint32_t> counts)
{
#define GPUTPC_TABLE(name, contexts, symbols, field) field,
  constexpr std::array kFields{GPUTPC_CODE_TABLES(GPUTPC_TABLE)};
#undef GPUTPC_TABLE
  std::map<std::string, double> bits;
  double clusters = 0;
  for (int32_t table = 0; table < kTables; table++) {
    const TableShape shape = shapeOf(table);
    double& ofField = bits[kFields.at(table)];
    for (int32_t first = shape.entryOf(0); first < shape.entryOf(shape.contexts); first += shape.symbols + 1) {
      const uint32_t total = std::accumulate(&counts[first], &counts[first + shape.symbols], 0U);
      for (int32_t entry = first; entry < first + shape.symbols; entry++) {
        const auto count = static_cast<float>(counts[entry]);
        model.levels[entry] = count > 0 ? static_cast<uint16_t>(std::lround(std::sqrt(count))) : 0;
        ofField += count > 0 ? count * std::log2(static_cast<float>(total) / count) : 0;
      }
      ofField += counts[first + shape.symbols] / 64.;
      clusters += table == kLowFlags ? total : 0;
    }
  }
  for (auto& [field, ofField] : bits) {
    ofField /= std::max(clusters, 1.);
  }
  return bits;
}

} // namespace gputpc::gpu::archive
