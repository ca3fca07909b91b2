// Each folder of the core includes only those below it, and no stage includes another.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

namespace gputpc::test {
namespace {

using Prefixes = std::vector<std::string>;

// The includes of a folder's files that leave it and begin with none of `allowed`. Anyone may include the definitions.
std::string strayIncludes(const std::string& folder, Prefixes allowed, const std::string& exempt = "")
{
  constexpr std::string_view kInclude = "#include \"";
  allowed.insert(allowed.end(), {folder + "/", "Definitions/", "gputpc/records.h"});
  std::string strays;
  for (const auto& file : std::filesystem::recursive_directory_iterator(std::filesystem::path(GPUTPC_SOURCE) / folder)) {
    if (!file.is_regular_file() || file.path().stem() == exempt) {
      continue;
    }
    std::ifstream text(file.path());
    for (std::string line; std::getline(text, line);) {
      const auto allows = [&](const std::string& prefix) { return line.substr(kInclude.size()).starts_with(prefix); };
      if (line.starts_with(kInclude) && std::ranges::none_of(allowed, allows)) {
        strays += file.path().string() + ": " + line + '\n';
      }
    }
  }
  return strays;
}

TEST(Layout, DefinitionsAndBaseKnowNoDetector)
{
  EXPECT_EQ(strayIncludes("Definitions", {}), "");
  EXPECT_EQ(strayIncludes("Base", {"gputpc/Error.h"}), "");
}

TEST(Layout, DetectorAndTrackModelKnowNoStageAndOnlyOneFileKnowsThePublicDescription)
{
  EXPECT_EQ(strayIncludes("Detector", {"gputpc/Detector.h"}), "");
  EXPECT_EQ(strayIncludes("Detector", {}, "GPUParamBuilder"), "");
  EXPECT_EQ(strayIncludes("TrackModel", {"Detector/"}), "");
}

TEST(Layout, OnlyTheChainKnowsSeveralStages)
{
  const Prefixes below{"Base/", "Detector/", "TrackModel/"};
  Prefixes forChain = below;
  for (const std::string stage : {"Clusterizer", "SectorTracker", "Merger", "Refit", "Vertexer", "Compression"}) {
    EXPECT_EQ(strayIncludes(stage, below), "");
    forChain.push_back(stage + "/");
  }
  EXPECT_NE(strayIncludes("Chain", below), "") << "or this test would see nothing";
  forChain.emplace_back("gputpc/");
  EXPECT_EQ(strayIncludes("Chain", forChain), "");
}

TEST(Layout, BackEndsAndInterfaceReachTheStagesOnlyThroughTheChain)
{
  EXPECT_EQ(strayIncludes("Backends", {"Chain/GPUKernel", "Base/JobResources.h", "@header@"}), "");
  EXPECT_EQ(strayIncludes("Interface", {"Chain/", "IO/", "gputpc/", "Base/", "TrackModel/GPUTrackParCov.h"}), "");
}

} // namespace
} // namespace gputpc::test
