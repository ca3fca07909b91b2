// What a compressed file says of its frame: the detector, the calibration with its maps, its events, and what was done to the clusters.
#pragma once

#include "IO/ArchiveEvent.h"
#include "IO/FrameDescription.h"
#include "gputpc/Settings.h"

namespace gputpc::internal {

// What the user has asked to leave out.
struct ArchiveLosses {
  bool isReduced, dropsLoopers;
  float dropsBelowPt;

  static ArchiveLosses of(const Settings& settings)
  {
    return {settings.get("reducedPrecision") != 0, settings.get("dropLoopers") != 0, static_cast<float>(settings.get("dropBelowPt"))};
  }
};

// `eventNumbers` is empty for one event without a number.
DescriptionSections describeForArchive(const Detector& detector, const Calibration& calibration, const ArchiveLosses& losses,
                                       std::span<const int64_t> eventNumbers = {});

struct ArchiveDescription {
  FrameDescription frame; // its warnings name the maps that are lost
  std::vector<int64_t> eventNumbers;
  bool isReduced = false;
  std::string dropped; // the classes of clusters, in words; empty for none
};

ArchiveDescription readArchiveDescription(const ByteSource& source, std::span<const Section> sections);

} // namespace gputpc::internal
