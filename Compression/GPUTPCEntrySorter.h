// Sorts the entries of some blocks by row, time and pad, and tells each how near its nearest neighbours are:
//
//   enlist in cells of time -> scan -> place -> order each cell -> look around
//
// A thread takes an entry, or a cell. The order does not depend on the cells' size. What the last step finds is frozen.
#pragma once

#include "Compression/GPUArchiveRecords.h"
#include "Definitions/GPUBins.h"

namespace gputpc::gpu::archive {

// The keys of the sorted entries. A row's number among the blocks is split over the spare bits of both.
struct SortedKeys {
  static constexpr uint32_t kMargin = 64; // the neighbours on each side that an entry looks at. Both buffers have so many to spare
  Span<uint32_t> times, pads;
  Span<uint32_t> entries;
};

struct RowCells {
  int32_t nRows, inRow, shift; // a cell has 2^shift steps of time, and a row's last one all later times

  GPUhd() uint32_t inBlock() const { return nRows * inRow; }
};

struct GPUTPCEntrySorter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Compression;
  enum { kEnlist, kPlace, kOrder, kLookAround };
  static constexpr uint32_t kDropped = 0xFFFFFFFF; // in place of Entry::place
  struct Args {
    Span<Entry> entries;
    Span<const uint32_t> blockStarts; // among them, counted from any number, and their end
    Bins cells;                       // it needs no items
    SortedKeys keys;
    Span<uint32_t> placeOfEntry; // out, unless it is empty
    RowCells shape;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    if constexpr (iKernel == kEnlist) {
      for (const uint32_t i : GPUitems(args.entries.size)) {
        const Entry entry = args.entries[i];
        const uint32_t block =
            lastUpTo(args.blockStarts[0] + i, args.blockStarts.size - 1, [&](uint32_t which) { return args.blockStarts[which]; });
        if (entry.place == kDropped) {
          args.cells.places[i] = {-1, 0};
        } else {
          args.cells.enlist(i, block * args.shape.inBlock() + entry.row() * args.shape.inRow +
                                   min(entry.time() >> args.shape.shift, args.shape.inRow - 1));
        }
      }
    } else if constexpr (iKernel == kPlace) {
      for (const uint32_t i : GPUitems(args.entries.size)) {
        if (const BinPlace cell = args.cells.places[i]; cell.bin >= 0) {
          const Entry entry = args.entries[i];
          const uint32_t row = cell.bin / args.shape.inRow;
          store(args.keys, args.cells.starts[cell.bin] + cell.rank, {entry.time() | row << 24, entry.pad() | row >> 8 << 16, i});
        }
      }
    } else if constexpr (iKernel == kOrder) {
      for (const uint32_t cell : GPUitems(args.cells.starts.size - 1)) {
        order(args.keys, args.cells.starts[cell], args.cells.starts[cell + 1]);
      }
    } else {
      for (const uint32_t group : GPUlaneGroups(args.cells.count())) {
        lookAround<F>(args, group, args.cells.count());
      }
    }
  }

  struct Key {
    uint32_t time, pad, entry;

    GPUdi() bool precedes(const Key& b) const { return time != b.time ? time < b.time : pad != b.pad ? pad < b.pad : entry < b.entry; }
  };
  GPUdi() static Key keyAt(const SortedKeys& keys, uint32_t i)
  {
    return {keys.times[SortedKeys::kMargin + i], keys.pads[SortedKeys::kMargin + i], keys.entries[i]};
  }
  GPUdi() static void store(const SortedKeys& keys, uint32_t i, Key key)
  {
    keys.times[SortedKeys::kMargin + i] = key.time, keys.pads[SortedKeys::kMargin + i] = key.pad, keys.entries[i] = key.entry;
  }

  // Shell's sort: plain insertion for the usual few, and near linear in a hot spot.
  GPUdi() static void order(const SortedKeys& keys, uint32_t first, uint32_t end)
  {
    for (uint32_t stride = end - first; stride > 1;) {
      stride = stride < 12 ? 1 : (stride / 9 * 4) | 1;
      for (uint32_t from = first + stride; from < end; from++) {
        const Key key = keyAt(keys, from);
        uint32_t to = from;
        for (; to >= first + stride && key.precedes(keyAt(keys, to - stride)); to -= stride) {
          store(keys, to, keyAt(keys, to - stride));
        }
        if (to != from) {
          store(keys, to, key);
        }
      }
    }
  }

  // Clusters at one place may be in another order after decoding, so all of them get 0 for both distances.
  template <class F>
  GPUdi() static void lookAround(const Args& args, uint32_t group, uint32_t count)
  {
    using I = Int<F>;
    constexpr int32_t kReach = 88; // in 16ths of a cell
    const auto load = [&](Span<const uint32_t> keys, int32_t offset) {
      return I(Lanes<F>::loadFrom(keys, SortedKeys::kMargin + group + offset));
    };
    const I index = Lanes<F>::indices() + static_cast<int32_t>(group), ownTime = load(args.keys.times, 0), ownPad = load(args.keys.pads, 0);
    I inPad = square(kReach), inTime = square(kReach);
    Mask<F> hasTwin = false;
    GPUunroll() for (int32_t direction = -1; direction <= 1; direction += 2)
    {
      const I nBeyond = direction < 0 ? index : static_cast<int32_t>(count) - 1 - index;
      Mask<F> isNear = index < static_cast<int32_t>(count);
      for (int32_t step = 1; step <= static_cast<int32_t>(SortedKeys::kMargin) && any(isNear); step++) {
        const I time = load(args.keys.times, step * direction), pad = load(args.keys.pads, step * direction);
        const I bins = abs((time & kTimeMask) - (ownTime & kTimeMask)) >> 2, pads = abs((pad & 0xFFFF) - (ownPad & 0xFFFF)) >> 2;
        isNear = isNear && step <= nBeyond && (((time ^ ownTime) & ~kTimeMask) | ((pad ^ ownPad) & ~0xFFFF)) == 0 && bins < kReach;
        const I distance2 = square(pads) + square(bins & 127); // the mask only keeps a far one from overflowing
        assignIf(isNear && pads >= bins, inPad, min(inPad, distance2)), assignIf(isNear && pads < bins, inTime, min(inTime, distance2));
        hasTwin = hasTwin || (step == 1 && isNear && time == ownTime && pad == ownPad);
      }
    }
    for (const int32_t i : lanesOf(index < static_cast<int32_t>(count))) {
      const uint32_t entry = args.keys.entries[group + i];
      args.entries[entry].place |= lane(hasTwin, i) ? 0 : rootOf(lane(inPad, i)) << 16 | rootOf(lane(inTime, i)) << 24;
      if (args.placeOfEntry.size > 0) {
        args.placeOfEntry[entry] = group + i;
      }
    }
  }
};

// A thread takes a row.
struct GPUTPCRowCounter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Compression;
  struct Args {
    Span<const uint32_t> cellStarts;
    Span<uint32_t> inRow; // out
    RowCells cells;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t row : GPUitems(args.inRow.size)) {
      args.inRow[row] = args.cellStarts[(row + 1) * args.cells.inRow] - args.cellStarts[row * args.cells.inRow];
    }
  }
};

} // namespace gputpc::gpu::archive
