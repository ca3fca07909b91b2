#include "Standalone/Simulation/Cases.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <string_view>

#include "gputpc/Error.h"

namespace gputpc::simulation {

namespace {

struct Case {
  std::string_view name;
  std::vector<std::string> arguments;
  std::string_view help;
};

struct Parameter {
  std::string_view name;
  double byDefault, least, most;
  bool whole;
  std::string_view help;
};

using Values = std::map<std::string_view, double>;

const std::vector<Case>& cases()
{
  static const std::vector<Case> all{{"tiny", {"dNdEta=60"}, "a small triggered event, 0.1 M clusters"},
                                     {"central", {"dNdEta=2000"}, "one central Pb-Pb collision, 2.6 M"},
                                     {"pp", {"us=600", "kHz=500", "dNdEta=7"}, "continuous pp, 3.3 M"},
                                     {"pbpb", {"us=300"}, "continuous Pb-Pb, 9.9 M"},
                                     {"timeframe", {"us=2846"}, "ALICE's time frame of 32 orbits, 87 M"},
                                     {"distorted", {"us=300", "distortion=1"}, "pbpb with space charge"},
                                     {"dead", {"us=300", "dead=1"}, "pbpb with dead cards and stacks"},
                                     {"lowfield", {"dNdEta=600", "field=0.4"}, "triggered, at 0.2 T"},
                                     {"nofield", {"dNdEta=600", "field=0"}, "triggered, without field"},
                                     {"cosmic", {"us=5000", "kHz=200", "cosmic=1"}, "muons across the detector, continuous"},
                                     {"generic", {"dNdEta=600", "sectors=12"}, "another TPC: 2 x 12 sectors of 72 rows"}};
  return all;
}

constexpr std::array<Parameter, 13> kParameters{{
    {"seed", 1, 0, 1e15, true, "of the random numbers"},
    {"us", 0, 0, 52000, false, "length of a continuous frame in microseconds; 0: one triggered event"},
    {"kHz", 50, 0, 1e4, false, "rate of collisions or muons in a continuous frame"},
    {"dNdEta", 0, 0, 2e4, false, "primaries per unit of pseudorapidity; 0: minimum-bias Pb-Pb"},
    {"cosmic", 0, 0, 1, true, "1: cosmic muons in place of collisions"},
    {"field", 1, -10, 10, false, "factor on the detector's field of 0.5 T"},
    {"distortion", 0, -3, 3, false, "strength of the space charge; 1 shifts clusters by up to 3 cm"},
    {"dead", 0, 0, 1, true, "1: dead front-end cards and two dead stacks"},
    {"sectors", 0, 0, limits::kSectorsPerSide, true, "sectors a side of a TPC with equal rows, at least 3; 0: ALICE's"},
    {"rows", 72, 10, limits::kRows, true, "rows of that TPC"},
    {"uneven", 0, 0, 1, true, "1: a TPC of 45 unevenly spaced rows"},
    {"vertexZ", 0, -1000, 1000, false, "centre of the collisions along the beam, cm"},
    {"vertexSigmaZ", 6, 0, 1000, false, "their spread along the beam, cm"},
}};

template <class Entries>
const auto& named(const Entries& entries, std::string_view name, std::string_view kind)
{
  std::string known;
  for (const auto& entry : entries) {
    if (entry.name == name) {
      return entry;
    }
    known += fmt::format(" {}", entry.name);
  }
  throw Error(fmt::format("the simulation has no {} '{}'; it has:{}", kind, name, known));
}

void assign(Values& values, std::string_view argument)
{
  const size_t equals = argument.find('=');
  const Parameter& parameter = named(kParameters, argument.substr(0, equals), "parameter");
  const std::string_view text = equals == std::string_view::npos ? "" : argument.substr(equals + 1);
  double value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  const bool inRange = value >= parameter.least && value <= parameter.most;
  if (failure != std::errc() || end != text.end() || !inRange || (parameter.whole && value != std::floor(value))) {
    throw Error(fmt::format("'{}': {} needs a {}number from {} to {}", argument, parameter.name, parameter.whole ? "whole " : "",
                            parameter.least, parameter.most));
  }
  values[parameter.name] = value;
}

Chamber chamberOf(const Values& values)
{
  const auto sectors = static_cast<int>(values.at("sectors"));
  if (values.at("uneven") != 0) {
    return Chamber::uneven();
  }
  if (sectors == 1 || sectors == 2) {
    throw Error("sectors must be 0 or at least 3");
  }
  return sectors > 0 ? Chamber::generic(sectors, static_cast<int>(values.at("rows"))) : Chamber::alice();
}

} // namespace

Recipe recipeOf(const std::string& caseName, const std::vector<std::string>& arguments)
{
  Values values;
  for (const Parameter& parameter : kParameters) {
    values[parameter.name] = parameter.byDefault;
  }
  for (const auto* list : {&named(cases(), caseName, "case").arguments, &arguments}) {
    for (const std::string& argument : *list) {
      assign(values, argument);
    }
  }
  Recipe recipe;
  recipe.chamber = chamberOf(values);
  recipe.chamber.bz *= values.at("field");
  recipe.seed = static_cast<uint64_t>(values.at("seed"));
  recipe.microseconds = values.at("us");
  recipe.source = values.at("cosmic") != 0 ? Recipe::Source::CosmicMuons : Recipe::Source::Collisions;
  recipe.kHz = values.at("kHz");
  recipe.dNdEta = values.at("dNdEta");
  recipe.beam.centre.z = values.at("vertexZ");
  recipe.beam.spread.z = values.at("vertexSigmaZ");
  recipe.distortion = values.at("distortion");
  recipe.deadCards = values.at("dead") != 0;
  if (recipe.timeBins() < 1) {
    throw Error(fmt::format("us must be 0 or at least one time bin, {}", recipe.chamber.microsecondsPerBin));
  }
  return recipe;
}

std::string describeCases()
{
  std::string text = "Cases:\n";
  for (const Case& entry : cases()) {
    text += fmt::format("  {:<11}{:<30}{}\n", entry.name, fmt::format("{}", fmt::join(entry.arguments, " ")), entry.help);
  }
  text += "\nNames, with their defaults:\n";
  for (const Parameter& parameter : kParameters) {
    text += fmt::format("  {:<17}{}\n", fmt::format("{}={}", parameter.name, parameter.byDefault), parameter.help);
  }
  return text;
}

} // namespace gputpc::simulation
