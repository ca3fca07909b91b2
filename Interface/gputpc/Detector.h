// What a TPC is and how it was run. Units: cm, kG, radians, time bins.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gputpc {

enum class RowShape { Straight, Arc };
// A lies at positive z. Sectors are numbered as if both sides were there.
enum class Sides { Both, A, C };

struct PadRow {
  float x = 0;        // in the sector's frame; an arc's radius
  float height = 0;   // the pad's length along x
  float padWidth = 0; // along the row; native clusters and dead pads need it
  int32_t pads = 0;   // likewise
  bool operator==(const PadRow&) const = default;
};

// The field over the nominal one, in the lab frame, on evenly spaced knots from the corner `min` to the corner `max`.
struct FieldMap {
  std::array<int32_t, 3> knots{}; // along x, y and z
  std::array<float, 3> min{}, max{};
  std::vector<float> values; // [x, y, z, 3]; empty for none
  bool operator==(const FieldMap&) const = default;
};

// What the readout makes of an electron. The tracker estimates each value that is absent from the pads and the gas.
struct Response {
  std::optional<float> chargePerElectron; // ADC counts in a native cluster's total charge
  std::optional<float> electronsPerCm;    // left by a minimum-ionising particle
  std::optional<float> padWidth2;         // the squared r.m.s. width of a point charge, in pads^2
  std::optional<float> timeWidth2;        // the same in time bins^2
  std::optional<float> threshold{};       // ADC counts; a pad's smaller charge in one time bin is lost
  std::optional<float> dEdxOfMip{};       // the dEdx of a minimum-ionising particle; if absent, each frame's tracks tell it
  std::optional<float> dEdxPlateau{};     // that of a very fast particle over it
  std::optional<float> dEdxExponent{};    // a slow particle's dEdx goes as its energy loss to this power
  std::optional<float> noise{};           // ADC counts, r.m.s.; it sets the cluster finder's thresholds
  std::optional<float> tail{};            // the share of a sample that the pulse's tail leaves in the next time bin
  bool operator==(const Response&) const = default;
};

// A thin cylinder about the z axis, as a track that crosses it at right angles meets it.
struct MaterialLayer {
  float radius = 0;
  float radiationLengths = 0;
  float gramsPerCm2 = 0;
  bool operator==(const MaterialLayer&) const = default;
};

struct Detector {
  std::string name;
  int32_t sectorsPerSide = 0; // straight rows need 3; arcs in 1 sector are whole rings
  float halfLength = 0;
  std::optional<double> firstSectorAngle; // pi / sectorsPerSide if absent
  std::vector<PadRow> rows;               // from the inside out
  // Bx, By, Bz over the nominal field, on the monomials 1, x, y, z, xx, xy, xz, yy, yz, zz of the lab frame.
  std::array<std::array<float, 10>, 3> fieldShape{{{}, {}, {1}}};
  float radiationLength = 28811.7F; // of the gas
  float density = 1.025e-3F;        // g/cm3
  float diffusionT = 0.0209F;       // cm per square root of the drift length in cm
  float diffusionL = 0.0221F;
  RowShape rowShape = RowShape::Straight;
  Sides sides = Sides::Both;
  FieldMap fieldMap{};          // in place of fieldShape
  float zOverA = 0.497F;        // of the gas
  float excitationEnergy = 130; // its mean, in eV
  Response response{};
  std::vector<MaterialLayer> material{}; // outside the gas, in any order
  bool operator==(const Detector&) const = default;
};

// Shifts (dx, dy, dz) in the sector's frame, to add to a cluster's position, on evenly spaced knots.
struct CorrectionMap {
  int32_t padKnots = 0;      // from pad 0 to the row's last pad; across the whole of a row without pads
  int32_t driftKnots = 0;    // from drift 0 to halfLength
  std::vector<float> shifts; // [sectors, rows, padKnots, driftKnots, 3]; empty for none
  bool operator==(const CorrectionMap&) const = default;
};

// What may change from frame to frame.
struct Calibration {
  float bz = 0;            // nominal field, signed
  bool continuous = false; // overlapping collisions at unknown times, or one triggered event
  uint32_t timeBins = 0;   // the frame's length; not for space points
  float driftPerBin = 1;
  float timeOffset = 0;
  CorrectionMap correction;
  std::vector<uint8_t> deadPads; // [sectors, rows, most pads in a row], 1 where dead; empty for none
  std::vector<float> rowGain{};  // [sectors, rows], relative: the tracker divides each charge by it; empty for none
  // For raw data, shaped as deadPads, or empty: the factor on each pad's samples, and their r.m.s. noise in ADC counts before that.
  std::vector<float> padGain{}, padNoise{};
  // A second correction, for straight rows, that is bicubic between uneven knots: [sectors, rows, padKnots, driftKnots, 4, 4].
  // docs/formats.md has its layout. O2's dump folders bring one.
  CorrectionMap splines{};
  bool operator==(const Calibration&) const = default;
};

// Larger input is refused.
namespace limits {
inline constexpr int32_t kSectorsPerSide = 60;
inline constexpr int32_t kRows = 4096;
inline constexpr int32_t kPadsInRow = 1023; // for native clusters
inline constexpr int32_t kPadsInRowOfPoints = 1'000'000;
inline constexpr int32_t kFieldKnots = 1024; // along one axis
inline constexpr int32_t kMaterialLayers = 64;
inline constexpr int32_t kCorrectionKnots = 256;
inline constexpr uint32_t kTimeBins = 262143;
inline constexpr uint32_t kClusters = 1'000'000'000;
inline constexpr uint32_t kDigits = 2'000'000'000;
inline constexpr uint32_t kAdc = 16383;
inline constexpr uint32_t kPagesInSector = 250'000;
} // namespace limits

} // namespace gputpc
