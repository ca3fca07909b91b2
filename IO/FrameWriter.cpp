// Puts a frame into a folder that may hold an earlier one. written.json has its maker, and the hash of each file as it was written.
#include "IO/FrameDescription.h"
#include "IO/FrameFiles.h"
#include "IO/Json.h"
#include "IO/Npy.h"
#include "IO/StagedFolder.h"
#include "IO/checks/Errors.h"
#include "gputpc/Frame.h"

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
  within(mFolder, [&] {
    writeFile(staged.path() / kWrittenFile, {bytesOf(listWrittenFiles(staged, mMaker))});
    staged.commit(replaceableFrameFiles(mFolder, mMaker));
  });
}

} // namespace gputpc
