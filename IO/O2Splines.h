// A file like ALICE O2's tpctransform.dump: the geometry, the drift, and bicubic splines that correct each row.
#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "IO/Files.h"
#include "IO/SampledCorrection.h"

namespace gputpc::internal {

// In O2's terms, u runs along a row from its middle, and v is the drift length. Both are in cm.
class O2RowSpline {
 public:
  // The shifts of x, u and v.
  Shift at(double u, double v) const;
  // Where its cubics meet, in u and in v.
  std::array<std::vector<double>, 2> knots() const;

 private:
  friend class O2Splines;
  std::vector<float> mKnotsU, mKnotsV; // in the grid's units
  std::vector<float> mValues;          // [v knot][u knot][value, by v, by u, by both][x, u, v]
  double mFirstU = 0, mPerU = 0, mFarthestU = 0, mFirstV = 0, mPerV = 0, mLength = 0;
};

// Errors name the file.
class O2Splines {
 public:
  struct Row {
    float x;
    int32_t lastPad;
    float padWidth, firstU, perU, unused;
  };
  struct Drift {
    float firstBin, perBin, perBinAndY, length, flightPerCm, vertexZ;
  };

  explicit O2Splines(const std::filesystem::path& file);

  Row row(size_t index) const;
  std::array<float, 2> sineAndCosine(size_t sector) const;
  float length(size_t sector) const;
  float shiftOfZ() const;
  Drift drift() const;
  bool corrects() const;
  O2RowSpline spline(size_t sector, size_t row) const;

 private:
  template <class T>
  T member(size_t offset) const;
  void readGrids();
  std::vector<float> readKnots(uint64_t offset, int32_t count) const;

  std::filesystem::path mPath;
  InputFile mFile;
  std::vector<std::byte> mObject;
  std::vector<std::array<std::vector<float>, 2>> mGrids; // the knots in u and in v
  uint64_t mValuesAt = 0;
};

} // namespace gputpc::internal
