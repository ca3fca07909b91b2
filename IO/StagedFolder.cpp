#include "IO/StagedFolder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "IO/checks/Errors.h"
#include "gputpc/internal.h"

namespace gputpc::internal {
namespace fs = std::filesystem;
namespace {

// An absolute path that ends in the folder's name.
fs::path resolvedFolder(const fs::path& folder)
{
  const fs::path path = fs::weakly_canonical(fs::absolute(folder));
  return path.has_filename() ? path : path.parent_path();
}

// Inside a folder that exists, the files get its group and its default permissions, and its parent need not be writable.
fs::path createStage(const fs::path& target)
{
  if (fs::exists(target) && !fs::is_directory(target)) {
    fail("it is a file, where a folder is needed");
  }
  fs::path stage =
      fs::exists(target) ? target / ".unfinished" : target.parent_path() / fmt::format(".{}.unfinished", target.filename().string());
  if (fs::is_symlink(stage)) {
    fail("{} is a link, where gputpc needs a folder of its own", stage.string());
  }
  fs::create_directories(stage);
  return stage;
}

} // namespace

StagedFolder::StagedFolder(const fs::path& folder, std::string record, std::string key)
    : mTarget(resolvedFolder(folder)),
      mStage(createStage(mTarget)),
      mRecord(std::move(record)),
      mKey(std::move(key)),
      mLock(mStage, O_RDONLY | O_DIRECTORY)
{
  if (flock(mLock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) { // a file system without locks lets it pass
    fail("another run is writing it");
  }
  clearStage();
}

StagedFolder::~StagedFolder()
{
  if (!mStageIsGone) {
    clearStage();
    rmdir(mStage.c_str());
  }
}

FileNames StagedFolder::files() const
{
  FileNames names;
  for (const fs::directory_entry& entry : fs::directory_iterator(mStage)) {
    names.insert(entry.path().filename());
  }
  return names;
}

void StagedFolder::commit(const FileNames& earlier)
{
  if (fs::exists(mTarget)) {
    replaceFiles(earlier);
  } else {
    fs::rename(mStage, mTarget);
    mStageIsGone = true;
  }
}

void StagedFolder::replaceFiles(const FileNames& earlier) const
{
  const FileNames staged = files();
  for (const std::string& file : staged) {
    if (!fs::exists(fs::symlink_status(mTarget / file))) {
      continue;
    }
    if (!earlier.contains(file)) {
      fail("{} is in the way, and gputpc has no record of writing it; move it, or write to another folder", file);
    }
    flushToDisk(mStage / file); // or a power cut could take both versions
    copyAccess(mTarget / file, mStage / file);
  }
  if (earlier.contains(mKey)) {
    fs::remove(mTarget / mKey);
  }
  for (const std::string& file : earlier) {
    if (file != mRecord) {
      fs::remove(mTarget / file);
    }
  }
  fs::rename(mStage / mRecord, mTarget / mRecord);
  for (const std::string& file : staged) {
    if (file != mRecord && file != mKey) {
      fs::rename(mStage / file, mTarget / file);
    }
  }
  fs::rename(mStage / mKey, mTarget / mKey);
}

void StagedFolder::clearStage() const
{
  std::error_code ignored;
  for (fs::directory_iterator entry(mStage, ignored); entry != fs::directory_iterator(); entry.increment(ignored)) {
    unlink(entry->path().c_str());
  }
}

} // namespace gputpc::internal
