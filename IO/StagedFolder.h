// A folder's files, written in a hidden folder beside it, which then takes its place in one step.
#pragma once

#include <filesystem>
#include <vector>

#include "IO/Files.h"

namespace gputpc::internal {

// What a killed writer left is used again by the next. Errors do not name the folder.
class StagedFolder {
 public:
  // `files` are those that will be written. They are all that this class ever deletes.
  StagedFolder(const std::filesystem::path& folder, std::vector<const char*> files);
  ~StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  const std::filesystem::path& path() const { return mStage; }
  // Whatever else an earlier folder holds moves to the new one.
  void commit();

 private:
  std::filesystem::path beside(const char* suffix) const;
  void replaceEarlier();
  void deleteOwnFiles(const std::filesystem::path& folder) const;
  void dissolve(const std::filesystem::path& earlier) const;

  std::filesystem::path mTarget, mStage;
  std::vector<const char*> mFiles;
  FileDescriptor mLock; // on the stage, against a second writer
  bool mCommitted = false;
};

} // namespace gputpc::internal
