// Files that belong together. They are written into a hidden folder, the stage, and reach their own folder only when all are whole.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "IO/Files.h"

namespace gputpc::internal {

using FileNames = std::set<std::string>;

// A new folder appears in one step. One that exists is never moved or replaced, as its permissions and other files are its owner's.
// What a killed writer left on the stage is cleared by the next. Errors do not name the folder.
class StagedFolder {
 public:
  // The file `record` tells which files are the writer's, so it arrives first. The file `key` is the one that readers look for,
  // so it leaves first and arrives last. A kill can then leave the key absent, but never a mix of old and new files.
  StagedFolder(const std::filesystem::path& folder, std::string record, std::string key);
  ~StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  const std::filesystem::path& path() const { return mStage; }
  FileNames files() const;

  // Replaces or deletes the `earlier` files. If any other is in the way, it throws and changes nothing.
  void commit(const FileNames& earlier);

 private:
  void replaceFiles(const FileNames& earlier) const;
  void clearStage() const;

  std::filesystem::path mTarget, mStage;
  std::string mRecord, mKey;
  FileDescriptor mLock; // on the stage, against a second writer
  bool mStageIsGone = false;
};

} // namespace gputpc::internal
