#include "IO/Dump.h"

#include <algorithm>
#include <array>
#include <future>
#include <new>
#include <numeric>
#include <thread>

#include "IO/Files.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RecordChecks.h"

namespace gputpc::internal {
namespace {

constexpr uint32_t kDumpMagic = 0x31764143; // "CAv1"
constexpr uint32_t kGeometryTag = 2, kNativeClustersTag = 10;
constexpr uint64_t kEmptyEventBytes = 8, kHeaderBytes = 16, kLargestDump = uint64_t{64} << 30;
constexpr uint32_t kStepsInUnit = 64; // of pad and time
constexpr uint32_t kTimeMask = 0xFFFFFF;
constexpr size_t kClustersForThread = 2'000'000, kMostReaders = 8;

static_assert(sizeof(gputpc_cluster) == 12);

const char* contentOf(uint32_t sectionTag)
{
  switch (sectionTag) {
    case 0:
    case 9:
      return "Run 2 clusters";
    case 12:
      return "compressed clusters";
    case 13:
      return "digits";
    case 14:
      return "raw pages";
    default:
      return "other data";
  }
}

// None for a dump without a section.
std::optional<uint32_t> readClusterCount(const InputFile& file)
{
  if (file.valueAt<uint32_t>(0) != kDumpMagic) {
    fail("byte 0: it does not start with \"CAv1\", so it is no event dump");
  }
  if (const auto geometry = file.valueAt<uint32_t>(4); geometry != kGeometryTag) {
    fail("byte 4: the geometry tag is {}, but must be {}", geometry, kGeometryTag);
  }
  if (file.size() == kEmptyEventBytes) {
    return std::nullopt;
  }
  if (const auto section = file.valueAt<uint32_t>(8); section != kNativeClustersTag) {
    fail("byte 8: it holds {} (section tag {}), but only native clusters (tag {}) can be read", contentOf(section), section,
         kNativeClustersTag);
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

std::shared_ptr<std::byte[]> allocateClusters(size_t clusters, const Frame::Allocator& allocate)
{
  const size_t bytes = clusters * sizeof(gputpc_cluster);
  std::shared_ptr<std::byte[]> memory = allocate ? allocate(bytes) : std::shared_ptr<std::byte[]>(new (std::nothrow) std::byte[bytes]);
  if (!memory || reinterpret_cast<uintptr_t>(memory.get()) % alignof(gputpc_cluster) != 0) {
    fail("its clusters need {} bytes of host memory, aligned to {}, which could not be had", bytes, alignof(gputpc_cluster));
  }
  return memory;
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
      storage->memory = allocateClusters(*count, allocate);
      clusters = {reinterpret_cast<gputpc_cluster*>(storage->memory.get()), *count};
      ClusterReader{input, detector, calibration.timeBins, storage->inRow, clusters}.readAll();
    }
    return Event{{.native = clusters, .nativeInRow = storage->inRow}, storage};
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
