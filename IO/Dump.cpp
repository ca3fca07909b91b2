#include "IO/Dump.h"

#include <algorithm>
#include <array>
#include <future>
#include <numeric>
#include <thread>

#include "IO/DumpSections.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RecordChecks.h"

namespace gputpc::internal {
namespace {

constexpr uint64_t kHeaderBytes = 16;
constexpr uint32_t kStepsInUnit = 64; // of pad and time
constexpr uint32_t kTimeMask = 0xFFFFFF;
constexpr size_t kClustersForThread = 2'000'000, kMostReaders = 8;

static_assert(sizeof(gputpc_cluster) == 12);

// None for an empty event.
std::optional<uint32_t> readClusterCount(const InputFile& file)
{
  const uint32_t section = firstSectionTag(file);
  if (section == kTimeFrameTag) {
    return std::nullopt;
  }
  if (section != kNativeClustersTag) {
    refuseSection(section, "native clusters");
  }
  const auto clusters = file.valueAt<uint32_t>(12);
  if (clusters > limits::kClusters) {
    fail("byte 12: it announces {} clusters, but the limit is {}", clusters, limits::kClusters);
  }
  return clusters;
}

void readRowCounts(const InputFile& file, uint32_t clusters, const Detector& detector, std::span<uint32_t> inRow)
{
  const uint64_t offset = kHeaderBytes + uint64_t{clusters} * sizeof(gputpc_cluster);
  if (file.size() < offset + inRow.size_bytes()) {
    fail("it is truncated, or of another detector: {} clusters in {} sectors x {} rows take {} bytes, but it has {}", clusters,
         sectorCount(detector), detector.rows.size(), offset + inRow.size_bytes(), file.size());
  }
  file.read(offset, std::as_writable_bytes(inRow));
  within(fmt::format("byte {}", offset), [&] { checkRowCounts(inRow, clusters, detector); });
}

// Reads and checks the clusters. A large dump gets several threads, as one copies slower than a GPU tracks.
struct ClusterReader {
  const InputFile& file;
  const Detector& detector;
  uint32_t timeBins;
  std::span<const uint32_t> inRow;
  std::span<gputpc_cluster> clusters;

  void readAll() const
  {
    const size_t sectors = sectorCount(detector);
    const size_t threads = std::min({clusters.size() / kClustersForThread, kMostReaders, size_t{std::thread::hardware_concurrency()}});
    if (threads < 2) {
      readSectors(0, sectors);
      return;
    }
    std::vector<std::future<void>> parts;
    for (size_t i = 0; i < threads; i++) {
      parts.push_back(std::async(&ClusterReader::readSectors, this, i * sectors / threads, (i + 1) * sectors / threads));
    }
    for (std::future<void>& part : parts) {
      part.get();
    }
  }

  size_t clustersIn(size_t firstSector, size_t sectors) const
  {
    const auto counts = inRow.subspan(firstSector * detector.rows.size(), sectors * detector.rows.size());
    return std::accumulate(counts.begin(), counts.end(), size_t{0});
  }

  void readSectors(size_t firstSector, size_t endSector) const
  {
    size_t next = clustersIn(0, firstSector);
    for (size_t sector = firstSector; sector < endSector; sector++) {
      file.read(kHeaderBytes + next * sizeof(gputpc_cluster), std::as_writable_bytes(clusters.subspan(next, clustersIn(sector, 1))));
      for (size_t row = 0; row < detector.rows.size(); row++) {
        const uint32_t count = inRow[sector * detector.rows.size() + row];
        checkRow(clusters.subspan(next, count), sector, row);
        next += count;
      }
    }
  }

  void checkRow(std::span<const gputpc_cluster> rowClusters, size_t sector, size_t row) const
  {
    const uint32_t pads = detector.rows[row].pads;
    for (const gputpc_cluster& cluster : rowClusters) {
      const uint32_t time = cluster.timeAndFlags & kTimeMask;
      if (cluster.pad / kStepsInUnit > pads || time / kStepsInUnit > timeBins) {
        fail("cluster {} (sector {}, row {}) lies at pad {} and time {}, but the row has {} pads and the frame {} timeBins; {}",
             &cluster - clusters.data(), sector, row, cluster.pad / double{kStepsInUnit}, time / double{kStepsInUnit}, pads, timeBins,
             cluster.pad / kStepsInUnit > pads ? "check the detector" : "check continuous and timeBins in frame.json");
      }
    }
  }
};

} // namespace

Event readDump(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration,
               const Frame::Allocator& allocate)
{
  struct Storage {
    std::vector<uint32_t> inRow;
    std::shared_ptr<std::byte[]> memory;
  };
  return within(file, [&] {
    const InputFile input(file, kLargestDump);
    const auto storage = std::make_shared<Storage>();
    storage->inRow.resize(sectorRowCount(detector));
    const std::optional<uint32_t> count = readClusterCount(input);
    if (count) {
      readRowCounts(input, *count, detector, storage->inRow);
    }
    std::span<gputpc_cluster> clusters;
    if (count > 0) {
      storage->memory = allocateRecords(*count * sizeof(gputpc_cluster), allocate);
      clusters = {reinterpret_cast<gputpc_cluster*>(storage->memory.get()), *count};
      ClusterReader{input, detector, calibration.timeBins, storage->inRow, clusters}.readAll();
    }
    return Event{{.native = clusters, .nativeInRow = storage->inRow}, storage};
  });
}

size_t rowsOfOwnDump(const InputFile& file, uint64_t clusters)
{
  const uint64_t countsAt = kHeaderBytes + clusters * sizeof(gputpc_cluster);
  if (readClusterCount(file) != clusters || file.size() <= countsAt || (file.size() - countsAt) % sizeof(uint32_t) != 0) {
    fail("it does not hold the {} clusters of its result", clusters);
  }
  return (file.size() - countsAt) / sizeof(uint32_t);
}

void readOwnDump(const std::filesystem::path& file, uint64_t count, std::vector<gputpc_cluster>& clusters, std::vector<uint32_t>& inRow)
{
  within(file, [&] {
    const InputFile input(file, kLargestDump);
    inRow.resize(rowsOfOwnDump(input, count));
    clusters.resize(count);
    input.read(kHeaderBytes, std::as_writable_bytes(std::span(clusters)));
    input.read(kHeaderBytes + count * sizeof(gputpc_cluster), std::as_writable_bytes(std::span(inRow)));
    if (std::accumulate(inRow.begin(), inRow.end(), uint64_t{0}) != count) {
      fail("it is truncated or damaged: the counts of its rows do not add up to its {} clusters", count);
    }
  });
}

void writeDump(const std::filesystem::path& file, const Clusters& clusters)
{
  const std::array header{kDumpMagic, kGeometryTag, kNativeClustersTag, static_cast<uint32_t>(clusters.native.size())};
  within(file, [&] {
    writeFile(file, {std::as_bytes(std::span(header)), std::as_bytes(clusters.native), std::as_bytes(clusters.nativeInRow)});
  });
}

} // namespace gputpc::internal
