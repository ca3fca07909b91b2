#include "Standalone/Simulation/Cases.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <limits>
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

constexpr double kDetectorsOwn = std::numeric_limits<double>::quiet_NaN(); // in place of a default
constexpr std::string_view kDetector = "detector=", kDetectorHint = "choose the TPC with detector=NAME or detector=FILE";

// What a case and the arguments after it have set.
struct Values {
  std::map<std::string_view, double> numbers;
  std::string detector; // empty for ALICE's, or the one that `sectors` or `uneven` asks for

  double at(std::string_view name) const { return numbers.at(name); }
  int whole(std::string_view name) const { return static_cast<int>(at(name)); }
  double orElse(std::string_view name, double own) const { return std::isnan(at(name)) ? own : at(name); }
};

const std::vector<Case>& cases()
{
  static const std::vector<Case> all{
      {"tiny", {"dNdEta=60"}, "a small triggered event, 0.1 M clusters"},
      {"central", {"dNdEta=2000"}, "one central Pb-Pb collision, 2.6 M"},
      {"pp", {"us=600", "kHz=500", "dNdEta=7"}, "continuous pp, 3.3 M"},
      {"pbpb", {"us=300"}, "continuous Pb-Pb, 9.9 M"},
      {"timeframe", {"us=2846"}, "ALICE's time frame of 32 orbits, 87 M"},
      {"distorted", {"us=300", "distortion=1"}, "pbpb with space charge"},
      {"dead", {"us=300", "dead=1"}, "pbpb with dead cards and stacks"},
      {"lowfield", {"dNdEta=600", "field=0.4"}, "triggered, at 0.2 T"},
      {"nofield", {"dNdEta=600", "field=0"}, "triggered, without field"},
      {"cosmic", {"us=5000", "kHz=200", "cosmic=1"}, "muons across the detector, continuous"},
      {"generic", {"dNdEta=600", "sectors=12"}, "another TPC: 2 x 12 sectors of 72 rows"},
      {"widepads", {"dNdEta=600", "sectors=12", "rows=45"}, "generic with rows of 3 cm"},
      {"jets", {"dNdEta=100", "jets=100"}, "jets of a dozen close hadrons"},
      {"compact", {"detector=compact", "dNdEta=700"}, "a dense event in a TPC like sPHENIX's"},
      {"streaming", {"detector=compact", "us=100", "kHz=1000", "dNdEta=3", "distortion=0.3"}, "continuous pp in it, with space charge"},
      {"collider", {"detector=collider", "dNdEta=100", "jets=200"}, "jets in a TPC like ILD's, at 3.5 T"},
      {"uncalibrated",
       {"dNdEta=1000", "gain=8", "collection=0.45", "blur=2", "driftError=0.015", "delay=8"},
       "ALICE with a response and a drift that the frame does not state"},
      {"pileup", {"us=300", "randomTimes=1"}, "pbpb with collisions at random times"},
      {"vertices", {"us=300", "randomTimes=1", "material=1"}, "pileup with a true inner wall, for run --atBeam"}};
  return all;
}

constexpr std::array<Parameter, 28> kParameters{{
    {"seed", 1, 0, 1e15, true, "of the random numbers"},
    {"us", 0, 0, 52000, false, "length of a continuous frame in microseconds; 0: one triggered event"},
    {"kHz", 50, 0, 1e4, false, "rate of collisions or muons in a continuous frame"},
    {"dNdEta", 0, 0, 2e4, false, "primaries per unit of pseudorapidity; 0: minimum-bias Pb-Pb"},
    {"jets", 0, 0, 1e4, true, "jets of a dozen hadrons in each collision"},
    {"randomTimes", 0, 0, 1, true, "1: collisions at random times; 0: evenly spread"},
    {"cosmic", 0, 0, 1, true, "1: cosmic muons in place of collisions"},
    {"field", 1, -10, 10, false, "factor on the field"},
    {"bz", kDetectorsOwn, -200, 200, false, "the field in kG; 5 for a detector's file"},
    {"driftPerBin", kDetectorsOwn, 0.002, 50, false, "cm of drift per time bin; 0.515 for a file"},
    {"usPerBin", kDetectorsOwn, 1e-4, 100, false, "microseconds per time bin; 0.1996 for a file"},
    {"distortion", 0, -3, 3, false, "strength of the space charge; 1 shifts clusters by up to 3 cm"},
    {"dead", 0, 0, 1, true, "1: dead front-end cards and two dead stacks"},
    {"material", 0, 0, 1, true, "1: the inner wall is thicker for a slanted track, as a detector's own material always is"},
    {"sectors", 0, 0, limits::kSectorsPerSide, true, "sectors per side of a TPC with equal rows; 0: ALICE's"},
    {"rows", 72, 10, limits::kRows, true, "rows of that TPC"},
    {"uneven", 0, 0, 1, true, "1: a TPC of 45 unevenly spaced rows"},
    {"arcs", kDetectorsOwn, 0, 1, true, "1: arcs; 0: straight rows; for sectors=, compact and collider"},
    {"points", 0, 0, 1, true, "1: space points; rows of over 1,023 pads always give those"},
    {"digits", 0, 0, 1, true, "1: digits in place of clusters"},
    {"pages", 0, 0, 4, true, "ALICE's raw pages of this version in place of clusters"},
    {"gain", 1, 0.01, 100, false, "factor on the charge per electron"},
    {"collection", 1, 0.01, 1, false, "share of the electrons that is amplified"},
    {"blur", 1, 0.01, 10, false, "factor on the variance of one electron's signal"},
    {"driftError", 0, -0.5, 0.5, false, "share by which the stated drift velocity is too high"},
    {"delay", 0, 0, 100, false, "time bins by which all charge is late, without the frame stating it"},
    {"vertexZ", 0, -1000, 1000, false, "centre of the collisions along the beam, cm"},
    {"vertexSigmaZ", 6, 0, 1000, false, "their spread along the beam, cm"},
}};

template <class Entries>
const auto& named(const Entries& entries, std::string_view name, std::string_view kind, std::string_view hint)
{
  std::string known;
  for (const auto& entry : entries) {
    if (entry.name == name) {
      return entry;
    }
    known += fmt::format(" {}", entry.name);
  }
  throw Error(fmt::format("the simulation has no {} '{}'; it has:{}; {}", kind, name, known, hint));
}

void assign(Values& values, std::string_view argument)
{
  if (argument.starts_with(kDetector) && argument.size() > kDetector.size()) {
    values.detector = argument.substr(kDetector.size());
    return;
  }
  const size_t equals = argument.find('=');
  const Parameter& parameter = named(kParameters, argument.substr(0, equals), "parameter", kDetectorHint);
  const std::string_view text = equals == std::string_view::npos ? "" : argument.substr(equals + 1);
  double value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  const bool inRange = value >= parameter.least && value <= parameter.most;
  if (failure != std::errc() || end != text.end() || !inRange || (parameter.whole && value != std::floor(value))) {
    throw Error(fmt::format("'{}': {} needs a {}number from {} to {}", argument, parameter.name, parameter.whole ? "whole " : "",
                            parameter.least, parameter.most));
  }
  values.numbers[parameter.name] = value;
}

Chamber chosenChamber(const Values& values)
{
  const auto shape = [&](double byDefault) { return values.orElse("arcs", byDefault) != 0 ? RowShape::Arc : RowShape::Straight; };
  const int sectors = values.whole("sectors");
  if (!values.detector.empty()) {
    if (sectors > 0 || values.at("uneven") != 0) {
      throw Error(
          fmt::format("detector={} and {} each choose the TPC; give one of them", values.detector, sectors > 0 ? "sectors" : "uneven"));
    }
    if (values.detector == "compact") {
      return Chamber::compact(shape(1));
    }
    return values.detector == "collider" ? Chamber::collider(shape(1)) : Chamber::load(values.detector);
  }
  if (values.at("uneven") != 0) {
    return Chamber::uneven();
  }
  if ((sectors == 1 || sectors == 2) && shape(0) == RowShape::Straight) {
    throw Error("sectors must be 0 or at least 3, unless arcs=1");
  }
  return sectors > 0 ? Chamber::generic(sectors, values.whole("rows"), shape(0)) : Chamber::alice();
}

Chamber chamberOf(const Values& values)
{
  Chamber chamber = chosenChamber(values);
  if (const double own = chamber.hasArcs() ? 1 : 0; values.orElse("arcs", own) != own) {
    throw Error("arcs changes only compact, collider and a TPC from sectors=; a detector's file has the key rowShape for that");
  }
  chamber.bz = values.orElse("bz", chamber.bz) * values.at("field");
  chamber.driftPerBin = values.orElse("driftPerBin", chamber.driftPerBin);
  chamber.microsecondsPerBin = values.orElse("usPerBin", chamber.microsecondsPerBin);
  chamber.amplification.adcPerElectron *= values.at("gain");
  chamber.amplification.collection = values.at("collection");
  chamber.amplification.padVariance *= values.at("blur");
  chamber.amplification.timeVariance *= values.at("blur");
  if (values.at("material") != 0 && chamber.material.empty()) {
    chamber.material = {chamber.wall()};
  }
  chamber.cutsLastStep |= values.at("delay") != 0;
  return chamber;
}

// Refuses, before any work, what a frame cannot hold.
void checkFitsFrame(const Recipe& recipe)
{
  constexpr double kStrongestField = 200; // kG
  const Chamber& chamber = recipe.chamber;
  if (recipe.timeBins() < 1) {
    throw Error(fmt::format("us must be 0 or at least one time bin, {}", chamber.microsecondsPerBin));
  }
  if (recipe.timeBins() > static_cast<int>(limits::kTimeBins)) {
    throw Error(fmt::format("the frame would have {} time bins, but the limit is {}; {}", recipe.timeBins(), limits::kTimeBins,
                            recipe.microseconds > 0 ? "lower us" : "raise driftPerBin"));
  }
  if (recipe.givesRawData() && (recipe.givesPoints() || (recipe.digits && recipe.pages > 0))) {
    throw Error(fmt::format("give only one of points, digits and pages; rows of over {} pads always give points", limits::kPadsInRow));
  }
  if (recipe.pages > 0) {
    checkHasPages(chamber.description());
  }
  if (std::abs(chamber.bz) > kStrongestField) {
    throw Error(fmt::format("the field would be {} kG, but the limit is {}", chamber.bz, kStrongestField));
  }
}

} // namespace

Recipe recipeOf(const std::string& caseName, const std::vector<std::string>& arguments)
{
  Values values;
  for (const Parameter& parameter : kParameters) {
    values.numbers[parameter.name] = parameter.byDefault;
  }
  for (const auto* list : {&named(cases(), caseName, "case", kDetectorHint).arguments, &arguments}) {
    for (const std::string& argument : *list) {
      assign(values, argument);
    }
  }
  Recipe recipe;
  recipe.chamber = chamberOf(values);
  recipe.seed = static_cast<uint64_t>(values.at("seed"));
  recipe.microseconds = values.at("us");
  recipe.source = values.at("cosmic") != 0 ? Recipe::Source::CosmicMuons : Recipe::Source::Collisions;
  recipe.kHz = values.at("kHz");
  recipe.dNdEta = values.at("dNdEta");
  recipe.beam.centre.z = values.at("vertexZ");
  recipe.beam.spread.z = values.at("vertexSigmaZ");
  recipe.distortion = values.at("distortion");
  recipe.deadCards = values.at("dead") != 0;
  recipe.jets = values.whole("jets");
  recipe.randomTimes = values.at("randomTimes") != 0;
  recipe.points = values.at("points") != 0;
  recipe.digits = values.at("digits") != 0;
  recipe.pages = values.whole("pages");
  recipe.driftError = values.at("driftError");
  recipe.delay = values.at("delay");
  checkFitsFrame(recipe);
  return recipe;
}

std::string describeCases()
{
  std::string text = "Cases:\n";
  for (const Case& entry : cases()) {
    text += fmt::format("  {:<14}{} ({})\n", entry.name, entry.help, fmt::join(entry.arguments, " "));
  }
  text += "\nNames, with their defaults:\n";
  text += "  detector         a detector's JSON file, or alice-run3, sphenix, ild, cepc, compact or collider\n";
  for (const Parameter& parameter : kParameters) {
    const std::string byDefault = std::isnan(parameter.byDefault) ? "" : fmt::format("={}", parameter.byDefault);
    text += fmt::format("  {:<17}{}\n", fmt::format("{}{}", parameter.name, byDefault), parameter.help);
  }
  return text;
}

} // namespace gputpc::simulation
