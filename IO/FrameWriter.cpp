// Puts a frame into a folder that may hold an earlier one. written.json has its maker, and the hash of each file as it was written.
#include "IO/ArchiveFile.h"
#include "IO/Dump.h"
#include "IO/FrameDescription.h"
#include "IO/FrameFiles.h"
#include "IO/Json.h"
#include "IO/Npy.h"
#include "IO/StagedFolder.h"
#include "IO/checks/Errors.h"
#include "gputpc/internal.h"

namespace gputpc {
using namespace internal;
namespace fs = std::filesystem;
namespace {

constexpr const char* kWrittenFile = "written.json";

std::string listWrittenFiles(const StagedFolder& staged, const std::string& maker)
{
  std::string hashes;
  for (const std::string& file : staged.files()) {
    hashes += fmt::format("{}\n    {}: \"{}\"", hashes.empty() ? "" : ",", Json::literal(file), hashFile(staged.path() / file));
  }
  return fmt::format("{{\n  \"maker\": {},\n  \"files\": {{{}\n  }}\n}}\n", Json::literal(maker), hashes);
}

// Throws if the folder holds a frame that is not the maker's, or not as the maker left it.
FileNames replaceableFrameFiles(const fs::path& folder, const std::string& maker)
{
  FileNames own;
  if (fs::exists(folder / kWrittenFile)) {
    const Json written = within(kWrittenFile, [&] { return Json::load(folder / kWrittenFile); });
    if (written.find("maker") && written["maker"].text() == maker) {
      own.insert(kWrittenFile);
      for (const std::string& file : written["files"].keys()) {
        if (!isPlainName(file) || !fs::exists(folder / file)) {
          continue;
        }
        if (within(file, [&] { return hashFile(folder / file); }) != written["files"][file].text()) {
          fail("{} has changed since {} wrote it; remove it, or choose another folder", file, maker);
        }
        own.insert(file);
      }
    }
  }
  if (isFrameFolder(folder) && !own.contains(kFrameFile)) {
    fail("it holds a frame that {} has no record of writing; remove it, or choose another folder", maker);
  }
  return own;
}

void commitFrame(StagedFolder& staged, const fs::path& folder, const std::string& maker)
{
  within(folder, [&] {
    writeFile(staged.path() / kWrittenFile, {bytesOf(listWrittenFiles(staged, maker))});
    staged.commit(replaceableFrameFiles(folder, maker));
  });
}

} // namespace

FrameWriter::FrameWriter(fs::path folder, std::string maker) : mFolder(std::move(folder)), mMaker(std::move(maker))
{
  within(mFolder, [&] { return replaceableFrameFiles(mFolder, mMaker); });
}

void FrameWriter::write(const Detector& detector, const Calibration& calibration, const Clusters& clusters,
                        std::span<const NamedArray> moreArrays) const
{
  StagedFolder staged = within(mFolder, [&] { return StagedFolder(mFolder, kWrittenFile, kFrameFile); });
  writeFrame(staged.path(), detector, calibration, clusters);
  for (const NamedArray& array : moreArrays) {
    writeNamedArray(staged.path(), array);
  }
  commitFrame(staged, mFolder, mMaker);
}

struct RestoredFrameWriter::State {
  fs::path folder;
  std::string maker;
  Frame frame;
  StagedFolder staged;
};

RestoredFrameWriter::RestoredFrameWriter(const fs::path& folder, std::string maker, const Frame& compressed)
{
  within(folder, [&] {
    replaceableFrameFiles(folder, maker);
    mState.reset(new State{folder, std::move(maker), compressed, {folder, kWrittenFile, kFrameFile}}); // NOLINT(modernize-make-unique)
  });
}

RestoredFrameWriter::~RestoredFrameWriter() = default;

void RestoredFrameWriter::add(size_t index, const Clusters& clusters)
{
  within(mState->frame.folder(), [&] { checkRestored(mState->frame, clusters); });
  writeDump(mState->staged.path() / fmt::format("event.{}.dump", mState->frame.eventNumber(index).value_or(0)), clusters);
}

void RestoredFrameWriter::commit()
{
  const Frame& frame = mState->frame;
  const ArchiveDescription& stored = FrameAccess::archiveOf(frame).description;
  const std::string remark = fmt::format("restored from a compressed file{}{}{}", stored.isReduced ? " of reduced precision" : "",
                                         stored.dropped.empty() ? "" : ", without the clusters of ", stored.dropped);
  writeFrameDescription(mState->staged.path(), frame.detector(), frame.calibration(),
                        {"clusters", stored.eventNumbers.empty() ? "event.0.dump" : "event.{}.dump", true, remark});
  commitFrame(mState->staged, mState->folder, mState->maker);
}

} // namespace gputpc
