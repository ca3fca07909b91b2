// A compressed file on disk, whose events are read one by one.
#pragma once

#include "IO/ArchiveDescription.h"
#include "gputpc/Frame.h"

namespace gputpc::internal {

// A plain file that begins as a compressed one. Throws for one of a later version.
bool isArchiveFile(const std::filesystem::path& path);

// Errors do not name the file.
class ArchiveFile {
 public:
  explicit ArchiveFile(const std::filesystem::path& file);

  ArchiveDescription description;

  size_t eventCount() const { return std::max<size_t>(description.eventNumbers.size(), 1); }
  CompressedClusters read(size_t index, const Frame::Allocator& allocate) const;

 private:
  InputFile mFile;
  std::vector<std::pair<uint64_t, uint64_t>> mEvents; // where each begins and ends
};

struct FrameAccess {
  // Throws for a frame that is a folder.
  static const ArchiveFile& archiveOf(const Frame& frame);
  static std::optional<size_t> mostClustersIn(const Frame& frame, size_t index);
};

} // namespace gputpc::internal
