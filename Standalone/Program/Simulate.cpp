// `gputpc simulate`.
#include <fmt/format.h>

#include <array>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/Console.h"
#include "Standalone/Program/Folders.h"
#include "Standalone/Simulation/Cases.h"
#include "gputpc/Frame.h"

namespace gputpc::program {

namespace {

constexpr const char* kParticleType =
    "[('x', '<f4'), ('y', '<f4'), ('z', '<f4'), ('px', '<f4'), ('py', '<f4'), ('pz', '<f4'), ('mass', '<f4'), ('time0', '<f4'), "
    "('eta', '<f4'), ('charge', '<i4'), ('primary', '<i4'), ('birthZ', '<f4'), ('birthPt', '<f4')]";

} // namespace

ExitCode simulate(const SimulateRequest& request)
{
  const simulation::Recipe recipe = simulation::recipeOf(request.caseName, request.arguments);
  const FrameWriter writer(request.folder, "gputpc simulate");
  createWritableFolder(request.folder);
  Console console;
  const Stopwatch stopwatch;
  const auto frame = simulation::simulate(recipe, [&](double shareDone) { console.progress(shareDone, stopwatch.seconds()); });
  const std::array truth{
      NamedArray{"particles.npy", kParticleType, {frame.particles.size()}, std::as_bytes(std::span(frame.particles))},
      NamedArray{
          frame.digits ? "digit_labels.npy" : "labels.npy", "'<i4'", {frame.labels.size(), 2}, std::as_bytes(std::span(frame.labels))}};
  writer.write(frame.detector, frame.calibration, frame.view(), std::span(truth).first(frame.pages ? 1 : 2));
  const char* source = recipe.source == simulation::Recipe::Source::CosmicMuons ? "muon" : "collision";
  const std::string content = frame.pages ? counted(frame.pages->bytes.size() / GPUTPC_PAGE_BYTES, "page")
                                          : counted(frame.labels.size(), frame.digits ? "digit" : "cluster");
  console.print(fmt::format("{}: {}, {}, {}", request.folder.string(), counted(frame.collisions, source),
                            counted(frame.particles.size(), "particle"), content));
  return kSuccess;
}

} // namespace gputpc::program
