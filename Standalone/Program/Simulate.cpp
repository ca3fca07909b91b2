// `gputpc simulate`.
#include <fmt/format.h>

#include "IO/FrameWriter.h"
#include "IO/Npy.h"
#include "Standalone/Program/Commands.h"
#include "Standalone/Program/Console.h"
#include "Standalone/Program/Folders.h"
#include "Standalone/Simulation/Cases.h"

namespace gputpc::program {

namespace {

namespace fs = std::filesystem;

constexpr const char* kParticleType =
    "[('x', '<f4'), ('y', '<f4'), ('z', '<f4'), ('px', '<f4'), ('py', '<f4'), ('pz', '<f4'), ('mass', '<f4'), ('time0', '<f4'), "
    "('eta', '<f4'), ('charge', '<i4'), ('primary', '<i4')]";

// A simulated frame can be made again; measured data cannot.
void prepare(const fs::path& folder)
{
  const bool holdsData = fs::exists(folder / "frame.json") || fs::exists(folder / "event.0.dump");
  if (holdsData && !fs::exists(folder / "particles.npy")) {
    throw Error(fmt::format("{}: it holds a frame that was not simulated; choose another folder", folder.string()));
  }
  createWritableFolder(folder);
}

// Without its frame.json, which comes last, a half-written folder is no frame.
void write(const fs::path& folder, const simulation::SimulatedFrame& frame)
{
  fs::remove(folder / "frame.json");
  internal::writeNpy(folder / "particles.npy", kParticleType, {frame.particles.size()}, std::as_bytes(std::span(frame.particles)));
  internal::writeNpy(folder / "labels.npy", "'<i4'", {frame.labels.size(), 2}, std::as_bytes(std::span(frame.labels)));
  internal::writeFrame(folder, frame.detector, frame.calibration, frame.view());
}

} // namespace

ExitCode simulate(const SimulateRequest& request)
{
  const simulation::Recipe recipe = simulation::recipeOf(request.caseName, request.arguments);
  prepare(request.folder);
  Console console;
  const Stopwatch stopwatch;
  const auto frame = simulation::simulate(recipe, [&](double shareDone) { console.progress(shareDone, stopwatch.seconds()); });
  write(request.folder, frame);
  const char* source = recipe.source == simulation::Recipe::Source::CosmicMuons ? "muon" : "collision";
  console.print(fmt::format("{}: {}, {}, {}", request.folder.string(), counted(frame.collisions, source),
                            counted(frame.particles.size(), "particle"), counted(frame.clusters.size(), "cluster")));
  return kSuccess;
}

} // namespace gputpc::program
