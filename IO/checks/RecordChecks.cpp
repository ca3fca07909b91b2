#include "IO/checks/RecordChecks.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <vector>

#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RawChecks.h"
#include "IO/checks/RecordFields.h"

namespace gputpc::internal {
namespace {

constexpr double kLargestContinuousZ = 2e5; // cm; a float then steps by 156 um
constexpr size_t kFewestMisfits = 10;       // fewer are noise, however small the event

constexpr double kLargestTime = 1e9; // time bins; space points may come in very fine ones

// Judges where points lie. Calibration moves them by some mm, and pile-up a little beyond the electrode.
class PointPlacement {
 public:
  PointPlacement(const Detector& detector, bool continuous)
      : mDetector(detector),
        mContinuous(continuous),
        mHasArcs(detector.rowShape == RowShape::Arc),
        mHalfAngle(std::numbers::pi / detector.sectorsPerSide),
        mEdge{std::cos(mHalfAngle), std::sin(mHalfAngle)}
  {
    for (size_t sector = 0; sector < sectorCount(detector); sector++) {
      const double alpha = firstAngle() + 2 * mHalfAngle * static_cast<double>(sector);
      mAxes.push_back({std::cos(alpha), std::sin(alpha)});
    }
  }

  bool isOutsideDetector(const gputpc_space_point& point) const
  {
    const double radius = radiusOf(point), outermost = mDetector.rows.back().x / (mHasArcs ? 1 : mEdge.x);
    return radius < 0.8 * mDetector.rows.front().x || radius > 1.2 * outermost;
  }

  bool isFarFromSector(const gputpc_space_point& point) const
  {
    if (point.sector < 0) {
      return false;
    }
    const auto [x, y] = inSector(point, point.sector);
    const double distanceFromElectrode = point.sector < mDetector.sectorsPerSide ? point.z : -point.z;
    const double beyondEdge = (std::abs(y) * mEdge.x - x * mEdge.y) / (mHasArcs ? 1 : mEdge.x); // never positive in a whole ring
    return beyondEdge > 2 || (!mContinuous && distanceFromElectrode < -0.15 * mDetector.halfLength);
  }

  bool isFarFromRow(const gputpc_space_point& point) const
  {
    if (point.row < 0) {
      return false;
    }
    const PadRow& row = mDetector.rows[point.row];
    const double x = mHasArcs ? radiusOf(point) : inSector(point, point.sector >= 0 ? point.sector : nearestSector(point)).x;
    return std::abs(x - row.x) > std::max(0.7, 0.7 * row.height);
  }

 private:
  struct Vector {
    double x, y;
  };

  static double radiusOf(const gputpc_space_point& point) { return std::sqrt(point.x * point.x + point.y * point.y); }
  double firstAngle() const { return mDetector.firstSectorAngle.value_or(mHalfAngle); }
  Vector inSector(const gputpc_space_point& point, int32_t sector) const
  {
    const Vector axis = mAxes[sector];
    return {point.x * axis.x + point.y * axis.y, point.y * axis.x - point.x * axis.y};
  }
  int32_t nearestSector(const gputpc_space_point& point) const
  {
    const auto steps = static_cast<int32_t>(std::lround((std::atan2(point.y, point.x) - firstAngle()) / (2 * mHalfAngle)));
    return (steps + 2 * mDetector.sectorsPerSide) % mDetector.sectorsPerSide;
  }

  const Detector& mDetector;
  bool mContinuous, mHasArcs;
  double mHalfAngle;
  Vector mEdge;              // the direction of a sector's edge in its own frame
  std::vector<Vector> mAxes; // each sector's local x
};

template <class Test>
void refuseMany(std::span<const gputpc_space_point> points, double allowedShare, const Test& isMisfit, std::string_view where)
{
  constexpr size_t kSample = 256; // if far fewer of these are misfits, counting all would only cost time
  if (points.size() > 4 * kSample) {
    size_t sampled = 0;
    for (size_t i = 0; i < kSample; i++) {
      sampled += isMisfit(points[i * points.size() / kSample]) ? 1 : 0;
    }
    if (static_cast<double>(sampled) < allowedShare / 4 * kSample) {
      return;
    }
  }
  const size_t misfits = std::count_if(points.begin(), points.end(), isMisfit);
  if (misfits >= kFewestMisfits && static_cast<double>(misfits) > allowedShare * static_cast<double>(points.size())) {
    const gputpc_space_point& first = *std::find_if(points.begin(), points.end(), isMisfit);
    fail("{} of {} clusters, first the one at ({}, {}, {}), lie {}", misfits, points.size(), first.x, first.y, first.z, where);
  }
}

[[noreturn]] void failAbsentSector(std::string_view what, const Detector& detector)
{
  const int32_t first = detector.sides == Sides::A ? 0 : detector.sectorsPerSide;
  fail("{}, but the detector has only side {}, whose sectors are {} to {}", what, nameOf(detector.sides), first,
       first + detector.sectorsPerSide - 1);
}

void checkNative(const Clusters& clusters, const Detector& detector, const Calibration& calibration)
{
  checkTakesNativeClusters(detector, "native clusters");
  if (calibration.timeBins == 0) {
    fail("native clusters need the frame's length, but the calibration's timeBins is 0");
  }
  checkRowCounts(clusters.nativeInRow, clusters.native.size(), detector);
}

template <class Record>
void checkFinite(const Record& record)
{
  for (const RecordField& field : fieldsOf<Record>()) {
    const size_t floats = field.type == kFloat32 ? field.count : 0;
    for (size_t i = 0; i < floats; i++) {
      float value = 0;
      std::memcpy(&value, reinterpret_cast<const char*>(&record) + field.offset + i * sizeof(float), sizeof(float));
      if (!std::isfinite(value)) {
        fail("{} is {}", field.name, value);
      }
    }
  }
}

void checkTrack(const gputpc_track& track, size_t hits)
{
  if (uint64_t{track.firstHit} + track.nHits > hits) {
    fail("firstHit {} and nHits {} reach beyond the {} hits", track.firstHit, track.nHits, hits);
  }
  checkFinite(track);
}

void checkOneForEach(const char* name, size_t records, size_t owners, const char* ownersName)
{
  if (records != 0 && records != owners) {
    fail("{} has {} entries, but there are {} {}; give one for each, or none", name, records, owners, ownersName);
  }
}

void checkMassAndCharge(float mass, float charge)
{
  if (mass != 0) {
    checkRange("mass", mass, 0.0005F, 10, "GeV/c2, or 0");
  }
  checkRange("charge", charge, 0, 10, "(it has no sign)");
}

void checkHypothesis(const gputpc_hypothesis& hypothesis)
{
  if (!std::isnan(hypothesis.time0)) {
    checkRange("time0", hypothesis.time0, -kLargestTime, kLargestTime, "time bins, or NaN");
    checkRange("time0Error", hypothesis.time0Error, 0, kLargestTime, "time bins");
  }
  checkMassAndCharge(hypothesis.mass, hypothesis.charge);
}

void checkState(const gputpc_state& state)
{
  if (state.ok == 0) {
    return;
  }
  checkFinite(state);
  if (std::abs(state.snp) >= 1) {
    fail("snp is {}, but must lie between -1 and 1", state.snp);
  }
  checkMassAndCharge(state.mass, state.charge);
}

void checkTarget(const gputpc_target& target)
{
  if (target.kind < GPUTPC_TO_RADIUS || target.kind > GPUTPC_TO_LINE) {
    fail("kind is {}, but must be that of a radius, a plane, a point or a line: 0 to 3", target.kind);
  }
  checkFinite(target);
  if (target.kind == GPUTPC_TO_RADIUS && target.radius <= 0) {
    fail("radius is {}, but must be positive; for the z axis, ask for a line", target.radius);
  }
  if (target.kind == GPUTPC_TO_PLANE && std::ranges::count(target.normal, 0.F) == 3) {
    fail("the plane's normal is (0, 0, 0)");
  }
}

template <class Record, class Check>
void checkEach(std::span<const Record> records, const char* name, const Check& check)
{
  for (size_t i = 0; i < records.size(); i++) {
    try {
      check(records[i]);
    } catch (const Error&) {
      rethrowAt(fmt::format("{} {}", name, i));
    }
  }
}

void checkHits(std::span<const uint32_t> hits, size_t clusters)
{
  checkEach(hits, "hit", [clusters](uint32_t hit) {
    if (hit >= clusters) {
      fail("it names cluster {}, but there are {} clusters", hit, clusters);
    }
  });
}

} // namespace

void checkAllButPoints(const Clusters& clusters, const Detector& detector, const Calibration& calibration)
{
  if (clusters.size() > limits::kClusters) {
    fail("there are {} clusters, but the limit is {}", clusters.size(), limits::kClusters);
  }
  if (clusters.raw) {
    if (clusters.size() > 0 || !clusters.nativeInRow.empty()) {
      fail("give either clusters or raw data, not both");
    }
    checkRawData(*clusters.raw, detector, calibration);
  }
  if (!clusters.native.empty() || !clusters.nativeInRow.empty()) {
    if (!clusters.points.empty()) {
      fail("give either native clusters or space points, not both");
    }
    checkNative(clusters, detector, calibration);
  }
  if (clusters.collisions.size() > kMostCollisions) {
    fail("there are {} collisions, but the limit is {}", clusters.collisions.size(), kMostCollisions);
  }
  checkEach(clusters.collisions, "collision", checkCollision);
}

void checkRowCounts(std::span<const uint32_t> clustersInRow, size_t clusters, const Detector& detector)
{
  if (clustersInRow.size() != sectorRowCount(detector)) {
    fail("there are {} counts of clusters in a row, but the detector has {} sectors x {} rows", clustersInRow.size(), sectorCount(detector),
         detector.rows.size());
  }
  if (const uint64_t sum = std::accumulate(clustersInRow.begin(), clustersInRow.end(), uint64_t{0}); sum != clusters) {
    fail("the counts of {} sectors x {} rows add up to {}, but there are {} clusters", sectorCount(detector), detector.rows.size(), sum,
         clusters);
  }
  for (size_t i = 0; detector.sides != Sides::Both && i < clustersInRow.size(); i++) {
    if (const auto sector = static_cast<int32_t>(i / detector.rows.size()); clustersInRow[i] > 0 && !hasSector(detector, sector)) {
      failAbsentSector(fmt::format("sector {} has clusters", sector), detector);
    }
  }
}

void checkPoint(const gputpc_space_point& point, const Detector& detector, const Calibration& calibration)
{
  const double largestZ = calibration.continuous ? kLargestContinuousZ : 4 * detector.halfLength;
  checkRange("x", point.x, -kLargestLength, kLargestLength, "cm");
  checkRange("y", point.y, -kLargestLength, kLargestLength, "cm");
  checkRange("z", point.z, -largestZ, largestZ, "cm");
  if (point.sector != -1) {
    checkRange("sector", point.sector, 0, 2 * detector.sectorsPerSide - 1);
    if (!hasSector(detector, point.sector)) {
      failAbsentSector(fmt::format("sector is {}", point.sector), detector);
    }
  }
  if (point.row != -1) {
    checkRange("row", point.row, 0, static_cast<double>(detector.rows.size() - 1));
  }
  checkRange("charge", point.charge, 0, 1e12F);
  checkRange("sigmaY", point.sigmaY, 0, 100, "cm");
  checkRange("sigmaZ", point.sigmaZ, 0, 100, "cm");
}

void checkPointsFitDetector(std::span<const gputpc_space_point> points, const Detector& detector, const Calibration& calibration)
{
  const PointPlacement placement(detector, calibration.continuous);
  const auto isOutside = [&](const gputpc_space_point& point) { return placement.isOutsideDetector(point); };
  const auto isOffSector = [&](const gputpc_space_point& point) { return placement.isFarFromSector(point); };
  const auto isOffRow = [&](const gputpc_space_point& point) { return placement.isFarFromRow(point); };
  refuseMany(points, 0.5, isOutside, "outside the detector's rows: positions must be in cm, in the lab frame");
  refuseMany(points, 0.2, isOffSector,
             "far from their stated sector: sectors count from 0, anticlockwise, first those at z > 0; renumber them or leave them out");
  refuseMany(points, 0.33, isOffRow, "far from their stated row: rows count from 0, from the inside out; renumber them or leave them out");
}

void checkCollision(const gputpc_collision& collision)
{
  checkRange("time0", collision.time0, -kLargestTime, kLargestTime, "time bins");
  checkRange("sigmaTime0", collision.sigmaTime0, 0, kLargestTime, "time bins");
  checkRange("z", collision.z, -kLargestLength, kLargestLength, "cm");
  checkRange("sigmaZ", collision.sigmaZ, 0, kLargestLength, "cm");
}

void checkClusters(const Clusters& clusters, const Detector& detector, const Calibration& calibration)
{
  checkAllButPoints(clusters, detector, calibration);
  checkEach(clusters.points, "point", [&](const gputpc_space_point& point) { checkPoint(point, detector, calibration); });
  if (!clusters.points.empty()) {
    checkPointsFitDetector(clusters.points, detector, calibration);
  }
}

void checkUsedClusters(const Clusters& clusters, std::span<const uint32_t> hits, const Detector& detector, const Calibration& calibration)
{
  checkAllButPoints(clusters, detector, calibration);
  checkHits(hits, clusters.size());
  if (clusters.points.empty()) {
    return;
  }
  std::vector<gputpc_space_point> used;
  used.reserve(hits.size());
  for (const uint32_t hit : hits) {
    try {
      checkPoint(used.emplace_back(clusters.points[hit]), detector, calibration);
    } catch (const Error&) {
      rethrowAt(fmt::format("point {}", hit));
    }
  }
  checkPointsFitDetector(used, detector, calibration);
}

void checkTracks(const Tracks& tracks, size_t clusters)
{
  if (std::max(tracks.tracks.size(), tracks.hits.size()) > UINT32_MAX) {
    fail("there are more than {} tracks or hits", UINT32_MAX);
  }
  checkEach(tracks.tracks, "track", [&](const gputpc_track& track) { checkTrack(track, tracks.hits.size()); });
  checkHits(tracks.hits, clusters);
  checkOneForEach("extras", tracks.extras.size(), tracks.tracks.size(), "tracks");
  checkEach(tracks.extras, "extras of track", [](const gputpc_track_extras& extras) {
    checkFinite(extras);
    checkMassAndCharge(extras.mass, extras.charge);
  });
}

void checkArraysMatch(const Tracks& tracks)
{
  checkOneForEach("beam", tracks.beam.size(), tracks.tracks.size(), "tracks");
  checkOneForEach("residuals", tracks.residuals.size(), tracks.hits.size(), "hits");
  checkEach(tracks.beam, "beam track", [&](const gputpc_beam_track& track) {
    if (track.vertex < -1 || track.vertex >= std::ssize(tracks.vertices)) {
      fail("it names vertex {}, but there are {} vertices", track.vertex, tracks.vertices.size());
    }
  });
}

void checkResult(const Tracks& tracks, size_t clusters)
{
  checkTracks(tracks, clusters);
  checkArraysMatch(tracks);
  checkEach(tracks.beam, "beam track", checkFinite<gputpc_beam_track>);
  checkEach(tracks.vertices, "vertex", checkFinite<gputpc_vertex>);
  checkEach(tracks.residuals, "residual", checkFinite<gputpc_residual>);
}

void checkHypotheses(std::span<const gputpc_hypothesis> hypotheses, size_t tracks)
{
  checkOneForEach("hypotheses", hypotheses.size(), tracks, "tracks");
  checkEach(hypotheses, "hypothesis", checkHypothesis);
}

void checkCarry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets)
{
  if (states.size() > limits::kClusters) {
    fail("there are {} states, but the limit is {}", states.size(), limits::kClusters);
  }
  if (targets.size() != 1 && targets.size() != states.size()) {
    fail("there are {} targets for {} states; give one for all, or one for each", targets.size(), states.size());
  }
  checkEach(states, "state", checkState);
  checkEach(targets, "target", checkTarget);
}

} // namespace gputpc::internal
