// Finds the peaks in the image of the pads, in three launches:
//
//   mark: a lane runs down one strip of one column -> scan -> list: a thread takes those marks -> describe: a lane takes a peak
#pragma once

#include "Clusterizer/GPUChargePeaks.h"

namespace gputpc::gpu {

struct GPUTPCPeakFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Clustering;
  enum { kMark, kList, kDescribe };
  static constexpr int32_t kBinsInWord = 32 / kColumnPads, kWordsInStrip = kStripBins / kBinsInWord;
  struct Args {
    Readings readings;
    Span<int32_t> marks;   // a bit per cell: [sector][strip][word][column]
    Span<uint32_t> before; // by box: zeros, then the counts, then scanned
    Span<ChargePeak<float>> peaks;
    Span<uint32_t> mostPeaks; // a counter
    FinderTask task;
  };

  // The outermost strips of the margin are only read. A sector's columns are filled up, so that lanes share their strip.
  GPUhd() static int32_t stripsToSearch(Piece piece) { return piece.stripsInImage() - 2; }
  GPUhd() static int32_t itemsInStrip(uint32_t columns) { return (columns + kLanePadding - 1) / kLanePadding * kLanePadding; }
  GPUhd() static uint32_t items(Piece piece, uint32_t columns) { return piece.nSectors * stripsToSearch(piece) * itemsInStrip(columns); }

  // Where an item lies.
  struct Strip {
    int32_t sector, firstBin, column, firstMark, markStep;

    GPUdi() Strip(const Args& args, int32_t item) : markStep(itemsInStrip(args.readings.image.rowOfColumn.size))
    {
      const Piece& piece = args.task.piece;
      const int32_t strip = item / markStep;
      sector = piece.firstSector + strip / stripsToSearch(piece), column = item % markStep;
      firstBin = piece.firstBin() + (strip % stripsToSearch(piece) + 1) * kStripBins;
      firstMark = strip * kWordsInStrip * markStep + column;
    }
    GPUdi() bool isUsed(const Args& args) const
    {
      return column < args.readings.image.columnsInSector() && args.readings.image.isUsed[args.task.piece.stripOf(sector, firstBin)] != 0;
    }
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const uint32_t nItems = items(args.task.piece, args.readings.image.rowOfColumn.size), nPeaks = args.before[args.before.size - 1];
    if constexpr (iKernel == kMark) {
      for (const uint32_t group : GPUlaneGroups(nItems)) {
        if (const Strip strip(args, static_cast<int32_t>(group)); strip.isUsed(args)) {
          mark<F>(param, args, strip);
        }
      }
    } else if constexpr (iKernel == kList) {
      for (const uint32_t item : GPUitems(nItems)) {
        if (const Strip strip(args, static_cast<int32_t>(item)); strip.isUsed(args)) {
          list(args, strip);
        }
      }
    } else {
      ImagePrefetcher prefetcher;
      const int32_t nListed = PeakList{args.peaks, args.before}.count();
      for (const uint32_t group : GPUlaneGroups(nListed)) {
        describe(param, args, LaneItems<F>(group, nListed), prefetcher);
      }
      if (get_global_id(0) == 0) {
        raiseTo(args.mostPeaks[0], nPeaks);
      }
    }
  }

  // Of two equal neighbours, the later one is the peak. It compares the bits of the charges, which is faster and the same.
  template <class F>
  GPUdi() static void mark(Param param, const Args& args, const Strip& strip)
  {
    using I = Int<F>;
    constexpr int32_t kPads = kColumnPads + 2; // with one on each side
    const PadImage& image = args.readings.image;
    const LaneItems<F> columns(strip.column, image.rowOfColumn.size);
    const RowCharges<F> row(param, args.readings, args.task, strip.sector, gather(image.rowOfColumn, columns.index));
    const I column = (strip.sector - args.task.piece.firstSector) * image.columnsInSector() + columns.index - row.image.firstColumn;
    PadResponse<F> pads[kPads];
    F before[kPads];
    I least[kColumnPads], highestBefore[kColumnPads], candidate[kColumnPads];
    GPUunroll() for (int32_t i = 0; i < kPads; i++) { pads[i] = row.responseOf(column * kColumnPads + i - 1), before[i] = 0; }
    GPUunroll() for (int32_t i = 0; i < kColumnPads; i++)
    {
      least[i] = bitsOf(args.task.settings.peakOverNoise * pads[i + 1].noise), highestBefore[i] = candidate[i] = 0;
    }
    I word = 0, count = 0;
    struct Line {
      I left;
      Octet<F> own;
      I right;
    };
    const auto lineAt = [&](I bin) {
      return Line{row.image.octetAt(column - 1, bin)[kColumnPads - 1], row.image.octetAt(column, bin),
                  row.image.octetAt(column + 1, bin)[0]};
    };
    Line next = lineAt(strip.firstBin - 2), afterNext = lineAt(strip.firstBin - 1); // read ahead, which hides the wait
    for (int32_t line = -2; line <= kStripBins; line++) {                           // a time bin's peaks show in the next
      const Line samples = next;
      next = afterNext, afterNext = lineAt(strip.firstBin + min(line + 2, kStripBins));
      row.image.prefetchOnGPU(column, strip.firstBin + min(line + 6, kStripBins));
      I charges[kPads], found = 0;
      GPUunroll() for (int32_t i = 0; i < kPads; i++)
      {
        const F sample = toFloat(i == 0 ? samples.left : i <= kColumnPads ? samples.own[i - 1] : samples.right);
        charges[i] = bitsOf(pads[i].chargeOf(sample, before[i], row.tail)), before[i] = sample;
      }
      GPUunroll() for (int32_t i = 0; i < kColumnPads; i++)
      {
        const I charge = charges[i + 1], highest = max(max(charges[i], charge), charges[i + 2]);
        assignIf(candidate[i] > highest, found, found + (1 << i) + (1 << kColumnPads));
        candidate[i] = select(charge >= max(highestBefore[i], charges[i]) && charge > max(charges[i + 2], least[i]), charge, I(0));
        highestBefore[i] = highest;
      }
      if (line > 0) {
        word = word | (found & 255) << kColumnPads * ((line - 1) % kBinsInWord), count += found >> kColumnPads;
      }
      if (line > 0 && line % kBinsInWord == 0) {
        Lanes<F>::store(&args.marks[strip.firstMark + (line / kBinsInWord - 1) * strip.markStep], word);
        word = 0;
      }
      if (line > 0 && line % kPartBins == 0) {
        const I box = boxOf(args.task.piece, row.image, column, strip.firstBin + line - 1);
        for (const int32_t i : lanesOf(columns.active)) {
          args.before[lane(box, i)] = lane(count, i);
        }
        count = 0;
      }
    }
  }

  GPUdi() static void list(const Args& args, const Strip& strip)
  {
    const PadImage& image = args.readings.image;
    const int32_t row = image.rowOfColumn[strip.column], column = strip.column - image.rows[row].columnsBefore;
    const RowImage<float> cells(image, args.task.piece, strip.sector, row);
    uint32_t next = 0;
    int32_t words[kWordsInStrip];
    GPUunroll() for (int32_t i = 0; i < kWordsInStrip; i++) { words[i] = args.marks[strip.firstMark + i * strip.markStep]; }
    GPUunroll() for (int32_t i = 0; i < kWordsInStrip; i++)
    {
      const int32_t firstBin = strip.firstBin + i * kBinsInWord;
      next = i * kBinsInWord % kPartBins == 0 ? args.before[boxOf(args.task.piece, cells, column, firstBin)] : next;
      for (const int32_t bit : bitsIn(words[i])) {
        const Cell top{column * kColumnPads + bit % kColumnPads, firstBin + bit / kColumnPads};
        if (next < args.peaks.size - kLanePadding) {
          args.peaks[next++] = {top.pad * kPlaceSteps, top.bin * kPlaceSteps, 0, strip.sector << kRowBits | row};
        }
      }
    }
  }

  template <class F>
  GPUdi() static void describe(Param param, const Args& args, const LaneItems<F>& items, ImagePrefetcher& prefetcher)
  {
    ChargePeak<F> peak = gather(Span<const ChargePeak<float>>(args.peaks), items.index);
    const RowCharges<F> row(param, args.readings, args.task, peak.sector(), peak.row());
    const Int<F> pad = peak.topPad(), bin = peak.topBin();
    prefetcher.advanceTo(row.image, bin);
    const F height = row.at(pad, bin), left = row.at(pad - 1, bin), right = row.at(pad + 1, bin);
    const auto centre = [&](F low, F high) { return toInt((kPlaceSteps - 1) * (high - low) / (low + height + high)); };
    peak = {peak.pad + centre(left, right), peak.time + centre(row.at(pad, bin - 1), row.at(pad, bin + 1)), height, peak.place};
    for (const int32_t i : lanesOf(left + right == 0)) {
      const ChargePeak<float> lone = lane(peak, i);
      setLane(peak.height, i,
              isNoisy({param, args.readings, args.task, lone.sector(), lone.row()}, lone.top(), args.task.timeBins) ? 0 : lone.height);
    }
    for (const int32_t i : lanesOf(items.active)) {
      args.peaks[lane(items.index, i)] = lane(peak, i);
    }
  }

  // Whether a pad has charge most of the time, before a peak and after it.
  GPUdi() static bool isNoisy(const RowCharges<float>& row, Cell top, int32_t timeBins)
  {
    constexpr int32_t kProbes = 8, kProbeStep = 3; // on each side
    const PadResponse<float> pad = row.responseOf(top.pad);
    constexpr int32_t kReach = kProbeStep * (kProbes + 1);
    top.bin = max(min(top.bin, timeBins - 1 - kReach), kReach);
    int32_t filled = 0;
    GPUunroll() for (int32_t probe = 2; probe < 2 + kProbes; probe++)
    {
      filled += oneIf<float>(toFloat(row.image.at(top.pad, top.bin - kProbeStep * probe)) > pad.threshold);
      filled += oneIf<float>(toFloat(row.image.at(top.pad, top.bin + kProbeStep * probe)) > pad.threshold);
    }
    return filled > kProbes;
  }
};

} // namespace gputpc::gpu
