// Frozen. How the clusters of one event are laid out for coding. Each sector is a block that needs no other:
//
//   block  = a run of the clusters on tracks, track after track, and a run of the free ones, by row and time
//   run    = streams of kStreamEntries clusters, which a thread codes on its own
//   stream = two parts: the positions, and the shapes (flags, charges and widths)
#pragma once

#include "Compression/GPUIntegerMath.h"
#include "Definitions/GPUKernelTemplate.h"
#include "Definitions/GPUPackedCluster.h"

namespace gputpc::gpu::archive {

constexpr uint32_t kStreamEntries = 512, kMostClustersInBlock = 1 << 26;
constexpr int32_t kTimeMask = 0xFFFFFF, kSteps = 64; // per pad and per time bin

// Lengths are Fixed numbers in units of 16 mean row distances, so that the model suits a TPC of any size.
struct alignas(16) ModelRow {
  Fixed x;
  Fixed fourPads, perFourPads; // their width, which is 256 steps, and its inverse
  int32_t pads;
};

// What a file says about its clusters, on the device.
struct Model {
  Span<const ModelRow> rows;
  Span<const uint16_t> tables; // of GPUCodeTables.h
  Span<const int16_t> weights; // of GPUShapeModel.h
};
struct ModelNumbers {
  Fixed fourBins; // their drift length
  int32_t isReduced;
};

// A cluster with what the model knows of its place.
struct alignas(16) Entry {
  static constexpr uint32_t kStartsPiece = 1 << 15; // of a track
  uint32_t timeAndFlags, padAndWidths, charges;     // as in gputpc_cluster
  uint32_t place;                                   // 15 bits for the row, kStartsPiece, and a byte for each of the two distances

  GPUdi() int32_t time() const { return static_cast<int32_t>(timeAndFlags) & kTimeMask; }
  GPUdi() int32_t pad() const { return static_cast<int32_t>(padAndWidths & 0xFFFF); }
  GPUdi() int32_t row() const { return static_cast<int32_t>(place & (kStartsPiece - 1)); }
  GPUdi() bool startsPiece() const { return (place & kStartsPiece) != 0; }
  // To the nearest cluster of the row that lies more along the pads, and more along the time; in 16ths of a cell.
  GPUdi() int32_t nearestInPad() const { return static_cast<int32_t>(place >> 16 & 255); }
  GPUdi() int32_t nearestInTime() const { return static_cast<int32_t>(place >> 24); }

  GPUdi() static Entry of(gputpc_cluster cluster, uint32_t row)
  {
    return {cluster.timeAndFlags, cluster.pad | uint32_t{cluster.sigmaTime} << 16 | uint32_t{cluster.sigmaPad} << 24,
            cluster.qMax | uint32_t{cluster.qTot} << 16, row};
  }
  GPUdi() gputpc_cluster cluster() const
  {
    return recordOf({static_cast<int32_t>(timeAndFlags), static_cast<int32_t>(padAndWidths), static_cast<int32_t>(charges)});
  }
};

// What coding a position has found out about a cluster's track. All are 0 for a free cluster and for the first of a piece.
struct alignas(4) Traits {
  uint8_t slope, dip;        // logarithms
  uint8_t padMiss, timeMiss; // likewise, of its residuals
};

struct Run {
  uint32_t firstEntry, entries;
  uint32_t firstStream;

  GPUhd() uint32_t streams() const { return (entries + kStreamEntries - 1) / kStreamEntries; }
};

// The last of `count` rising values that is at most `value`. The first must be.
template <class ValueAt>
GPUdi() uint32_t lastUpTo(uint32_t value, uint32_t count, const ValueAt& valueAt)
{
  uint32_t found = 0;
  for (; count > 1; count -= count / 2) {
    found += valueAt(found + count / 2) <= value ? count / 2 : 0;
  }
  return found;
}

// Those of some blocks: two for each, and one more that has their ends.
struct Runs {
  Span<const Run> all;

  GPUdi() uint32_t nBlocks() const { return all.size / 2; }
  GPUdi() Run ofBlock(uint32_t block) const { return all[2 * block]; }
  GPUdi() uint32_t runOfStream(uint32_t stream) const
  {
    return lastUpTo(stream, all.size - 1, [&](uint32_t run) { return all[run].firstStream; });
  }
};

// Where a block lies among the bytes of its event.
struct BlockPlace {
  uint32_t firstWord, words;
  uint32_t onTracks, free; // its clusters
};

} // namespace gputpc::gpu::archive
