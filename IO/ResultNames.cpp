#include <map>
#include <set>

#include "IO/FrameDescription.h"
#include "IO/checks/Errors.h"
#include "gputpc/internal.h"

namespace gputpc::internal {
namespace fs = std::filesystem;
namespace {

struct Naming {
  std::string name;
  fs::path rest; // the parent folders that are not in the name yet

  bool takeParent()
  {
    if (!rest.has_relative_path()) {
      return false;
    }
    name = rest.filename().string() + (name.empty() ? "" : "-") + name;
    rest = rest.parent_path();
    return true;
  }
};

// Returns whether any name changed.
bool lengthenAlikeNames(std::vector<Naming>& namings)
{
  std::map<std::string, size_t> uses;
  for (const Naming& naming : namings) {
    uses[naming.name]++;
  }
  bool changed = false;
  for (Naming& naming : namings) {
    changed |= uses[naming.name] > 1 && naming.takeParent();
  }
  return changed;
}

} // namespace

std::vector<std::string> resultNames(std::span<const fs::path> frames)
{
  std::vector<Naming> namings;
  std::set<fs::path> folders;
  for (const fs::path& frame : frames) {
    const fs::path folder = (frameFolder(frame) / "").lexically_normal().parent_path();
    if (!folders.insert(folder).second) {
      fail("{}: the frame is named twice", frame.string());
    }
    namings.push_back({"", folder.extension() == ".gtpc" && fs::is_regular_file(folder) ? fs::path(folder).replace_extension() : folder});
    namings.back().takeParent();
  }
  while (lengthenAlikeNames(namings)) {
  }
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (Naming& naming : namings) {
    while (naming.name.empty() || !taken.insert(naming.name).second) { // the root, or a/b-c/x beside a-b/c/x
      naming.name += "_";
    }
    names.push_back(naming.name);
  }
  return names;
}

fs::path resultFolder(const fs::path& output, const std::string& name, std::optional<int64_t> eventNumber)
{
  return eventNumber ? output / name / std::to_string(*eventNumber) : output / name;
}

} // namespace gputpc::internal
