#include "IO/StagedFolder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace fs = std::filesystem;
namespace {

fs::path resolved(const fs::path& folder)
{
  const fs::path path = fs::weakly_canonical(fs::absolute(folder));
  if (fs::exists(path) && !fs::is_directory(path)) {
    fail("it is a file, where a folder is needed");
  }
  return path.has_filename() ? path : path.parent_path();
}

fs::path created(const fs::path& folder)
{
  fs::create_directories(folder);
  return folder;
}

// A file system without locks lets it pass.
void lock(const FileDescriptor& folder)
{
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("another run is writing it");
  }
}

} // namespace

StagedFolder::StagedFolder(const fs::path& folder, std::vector<const char*> files)
    : mTarget(resolved(folder)), mStage(created(beside("partial"))), mFiles(std::move(files)), mLock(mStage, O_RDONLY | O_DIRECTORY)
{
  lock(mLock);
  deleteOwnFiles(mStage);
}

StagedFolder::~StagedFolder()
{
  if (!mCommitted) {
    deleteOwnFiles(mStage);
    rmdir(mStage.c_str());
  }
}

fs::path StagedFolder::beside(const char* suffix) const
{
  return mTarget.parent_path() / fmt::format(".{}.{}", mTarget.filename().string(), suffix);
}

void StagedFolder::commit()
{
  if (fs::exists(mTarget)) {
    replaceEarlier();
  } else {
    fs::rename(mStage, mTarget);
    mCommitted = true;
  }
}

void StagedFolder::replaceEarlier()
{
  for (const char* file : mFiles) {
    flushToDisk(mStage / file); // or a power cut could take both versions
  }
  const FileDescriptor earlierLock(mTarget, O_RDONLY | O_DIRECTORY);
  lock(earlierLock);
  fs::path earlier = mStage;
  if (renameat2(AT_FDCWD, mStage.c_str(), AT_FDCWD, mTarget.c_str(), RENAME_EXCHANGE) != 0) {
    // NFS and Lustre cannot swap two folders. Between these two steps the earlier one is whole, under a hidden name.
    earlier = beside("earlier");
    if (fs::exists(earlier)) {
      dissolve(earlier);
    }
    fs::rename(mTarget, earlier);
    fs::rename(mStage, mTarget);
  }
  mCommitted = true;
  dissolve(earlier);
}

void StagedFolder::deleteOwnFiles(const fs::path& folder) const
{
  for (const char* file : mFiles) {
    unlink((folder / file).c_str());
  }
}

void StagedFolder::dissolve(const fs::path& earlier) const
{
  deleteOwnFiles(earlier);
  const std::vector<fs::path> others{fs::directory_iterator(earlier), fs::directory_iterator()};
  for (const fs::path& other : others) {
    fs::rename(other, mTarget / other.filename());
  }
  fs::remove(earlier);
}

} // namespace gputpc::internal
