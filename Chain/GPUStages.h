// The order of the stages:  pages or digits -> clusters -> hits -> segments -> merged tracks -> fitted tracks -> vertices.
// Clusters and fitted tracks together give the compressed clusters.
#pragma once

#include <array>

#include "Chain/GPUSettings.h"
#include "Clusterizer/GPUTPCClusterizer.h"
#include "Compression/GPUTPCCompression.h"
#include "Compression/GPUTPCDecompression.h"
#include "Refit/GPUTPCRefit.h"
#include "Vertexer/GPUVertexer.h"

namespace gputpc::gpu {

struct SideAfterSide;

// All that decides the work on a frame, beside the settings, the detector and the sizes of the maps.
struct FrameShape {
  Capacities capacities;
  bool nativeClusters = true;
  std::array<uint32_t, 2> sides{}; // the room for each side's clusters, where they are seeded one after the other

  bool isSideAfterSide() const { return sides[0] + sides[1] > 0; }
  bool isBatch() const { return capacities.events > 1; }
  bool operator==(const FrameShape&) const = default;
};

// The same for a refit of some of the given tracks, whose hits are a stretch of the list of all.
struct RefitShape {
  size_t nTracks, firstHit, nHits, nHitsOfAll;
  uint32_t nClusters; // in the frame
  bool nativeClusters;
  bool picksClusters; // only those of the hits go to the device
  bool hasExtras, hasHypotheses;
};

struct Stages {
  const GPUReconstruction& rec;
  const GPUSettings& settings;
  const DetectorParam& detector;
  Maps maps;

  struct Tracking {
    Schedule schedule;
    ClusterInput input;
    Span<const gputpc_cluster> secondSide; // if it is not empty, `input` has only the clusters of the first
    FittedTracks output;
  };
  Tracking scheduleTracking(const FrameShape& shape) const;

  struct FromRawData {
    Schedule schedule;
    FoundClusters found;
    FittedTracks output; // only with `tracks`, which needs all sectors
  };
  FromRawData scheduleFromRawData(const Capacities& capacities, const ClusterTask& task, bool tracks) const;

  struct Decoding {
    Schedule schedule;
    Span<const uint32_t> image;
  };
  Decoding scheduleDecoding(const Capacities& capacities, const SortedRawData& raw, Piece piece) const;

  struct Refit {
    Schedule schedule;
    ClusterInput input;
    Span<const uint32_t> clustersOfAll;
    GivenTracks given;
    RefitOutput output;
  };
  Refit scheduleRefit(const Capacities& capacities, const RefitShape& shape, const RefitMode& mode) const;

  // For these two, the capacity for clusters is the number of tracks.
  struct Vertexing {
    Schedule schedule;
    VertexerInput input;
    VertexedTracks output;
  };
  Vertexing scheduleVertexing(const Capacities& capacities, const VertexSearch& search) const;

  struct Carrying {
    Schedule schedule;
    Span<const gputpc_state> states;
    Span<const gputpc_target> targets;
    Span<const gputpc_state> output;
  };
  Carrying scheduleCarrying(const Capacities& capacities, size_t nTargets) const;

  struct Compression {
    Schedule schedule;
    archive::PackedBlocks output;
  };
  Compression scheduleCompression(const Capacities& capacities, archive::EventToCompress& event, SectorRange blocks,
                                  const std::function<archive::CompressionInput(Schedule&, SectorRange)>& inputOf) const;

  struct Decompression {
    Schedule schedule;
    archive::RestoredClusters output;
  };
  Decompression scheduleDecompression(const archive::ArchiveModel& model, std::span<const uint16_t> tables,
                                      const archive::BlocksToRestore& blocks) const;

 private:
  ClusterInput declareInput(Schedule& schedule, bool nativeClusters, size_t count) const;
  FittedTracks queueTracking(Schedule& schedule, const ClusterInput& input, const SideAfterSide& sides) const;
};

} // namespace gputpc::gpu
