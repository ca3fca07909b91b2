// Takes the entries of streams through a model. A thread takes a stream. The same two kernels learn, encode and decode.
#pragma once

#include "Compression/GPUPositionModel.h"
#include "Compression/GPUShapeModel.h"

namespace gputpc::gpu::archive {

enum Coding { kCount, kEncode, kDecode, kSample };
enum Part { kPositions, kShapes, kParts };

// What the streams of some blocks are coded to or from. A launch fills in what its kind of coding needs.
struct StreamBuffers {
  Span<uint32_t> counts;     // kCount: by entry of the tables
  Span<Features> samples;    // kSample: of some entries
  Span<uint32_t> encoded;    // kEncode: the same number of words for each part
  Span<uint32_t> partBytes;  // kEncode: by stream and part
  Span<uint32_t> mostWords;  // kEncode: a counter
  Span<const uint8_t> bytes; // kDecode, like the next two
  Span<const uint32_t> partStarts;
  Span<const BlockPlace> blocks;
};

struct CodingArgs {
  Model model;
  Runs runs;
  Span<Entry> entries;
  Span<Traits> traits; // by entry: out for the positions, in for the shapes
  StreamBuffers buffers;
  Span<const uint32_t> placeOfEntry; // for decoded shapes, with the next
  Span<gputpc_cluster> clusters;     // out
  ModelNumbers numbers;
  uint32_t wordsOfPart, entriesPerSample;
};

// The entries of one thread.
struct Stream {
  uint32_t index, run;
  uint32_t first, end;

  GPUdi() bool isOnTracks() const { return run % 2 == 0; }
};

// Else zeros.
template <class T>
GPUdi() T elementIf(bool isThere, Span<T> values, uint32_t i)
{
  if (isThere) {
    return values[i];
  }
  return {};
}

template <Part kPart>
struct GPUTPCStreamCoder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Compression;
  static constexpr uint32_t kCutsToLearn = 4; // few streams are learnt from, and shorter ones end sooner
  using Args = CodingArgs;

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    constexpr uint32_t kCuts = iKernel == kCount || iKernel == kSample ? kCutsToLearn : 1, kLength = kStreamEntries / kCuts;
    const StreamBuffers& buffers = args.buffers;
    for (const uint32_t item : GPUitems(kCuts * args.runs.ofBlock(args.runs.nBlocks()).firstStream)) {
      GPUbarrierWarp();
      const uint32_t index = item / kCuts, iRun = args.runs.runOfStream(index), part = kParts * index + kPart;
      const Run run = args.runs.all[iRun];
      const uint32_t first = run.firstEntry + (item - kCuts * run.firstStream) * kLength;
      const Stream stream{index, iRun, first, min(first + kLength, run.firstEntry + run.entries)};
      if constexpr (iKernel == kEncode) {
        SymbolEncoder encoder{args.model.tables, RangeEncoder(buffers.encoded.slice(part * args.wordsOfPart, args.wordsOfPart))};
        code<iKernel>(args, stream, encoder);
        const uint32_t bytes = encoder.coder.finish();
        buffers.partBytes[part] = min(bytes, 4 * args.wordsOfPart);
        if (bytes > 4 * args.wordsOfPart) {
          raiseTo(buffers.mostWords[0], bytes / 4 + 1);
        }
      } else if constexpr (iKernel == kDecode) {
        SymbolDecoder decoder{args.model.tables, RangeDecoder(bytesOf(args, iRun / 2, part))};
        code<iKernel>(args, stream, decoder);
      } else {
        SymbolCounter counter{buffers.counts};
        code<iKernel>(args, stream, counter);
      }
    }
  }

  // A block begins with the two lengths of each of its streams. Damaged ones do not lead out of it.
  GPUdi() static Span<const uint8_t> bytesOf(const Args& args, uint32_t iBlock, uint32_t part)
  {
    const BlockPlace block = args.buffers.blocks[iBlock];
    const uint32_t firstStream = args.runs.ofBlock(iBlock).firstStream, streams = args.runs.ofBlock(iBlock + 1).firstStream - firstStream;
    const auto startOf = [&](uint32_t which) {
      return 4 * streams + min(args.buffers.partStarts[which] - args.buffers.partStarts[kParts * firstStream], 4 * (block.words - streams));
    };
    return args.buffers.bytes.slice(4 * block.firstWord + startOf(part), max(startOf(part + 1), startOf(part)) - startOf(part));
  }

  template <int iKernel, class Coder>
  GPUdi() static void code(const Args& args, const Stream& stream, Coder& coder)
  {
    if constexpr (kPart == kShapes) {
      codeShapes<iKernel>(args, stream, coder);
    } else if (stream.isOnTracks()) {
      codePositions<iKernel>(args, stream, coder, TrackPositions(args.model, args.numbers));
    } else {
      codePositions<iKernel>(args, stream, coder, FreePositions(args.model));
    }
  }

  // The loops read one entry ahead, which hides the wait.
  template <int iKernel, class Coder, class Positions>
  GPUdi() static void codePositions(const Args& args, const Stream& stream, Coder& coder, Positions positions)
  {
    const auto entryAt = [&](uint32_t i) { return elementIf(iKernel != kDecode && i < stream.end, args.entries, i); };
    Entry next = entryAt(stream.first);
    for (uint32_t i = stream.first; i < stream.end; i++) {
      const Entry entry = next;
      next = entryAt(i + 1);
      const Placed placed = positions.code(coder, entry);
      if (stream.isOnTracks()) {
        args.traits[i] = placed.traits;
      }
      if constexpr (iKernel == kDecode) {
        args.entries[i] = placed.entry();
      }
    }
  }

  template <int iKernel, class Coder>
  GPUdi() static void codeShapes(const Args& args, const Stream& stream, Coder& coder)
  {
    const auto entryAt = [&](uint32_t i) { return elementIf(i < stream.end, args.entries, i); };
    Shapes shapes(args.model, args.numbers);
    Entry next = entryAt(stream.first);
    for (uint32_t i = stream.first; i < stream.end; i++) {
      const Entry entry = next;
      next = entryAt(i + 1);
      const Traits traits = elementIf(stream.isOnTracks(), args.traits, i);
      const uint32_t place = iKernel == kDecode ? args.placeOfEntry[i] : 0;
      const Entry whole = shapes.code(coder, entry, traits, stream.isOnTracks(), [&](const int32_t(&features)[kFeatures]) {
        if (iKernel == kSample && i % args.entriesPerSample == 0) {
          GPUunroll() for (int32_t f = 0; f < kFeatures; f++)
          {
            args.buffers.samples[i / args.entriesPerSample].of[f] = static_cast<int16_t>(features[f]);
          }
        }
      });
      if constexpr (iKernel == kDecode) {
        args.clusters[place] = whole.cluster();
      }
    }
  }
};

using GPUTPCPositionCoder = GPUTPCStreamCoder<kPositions>;
using GPUTPCShapeCoder = GPUTPCStreamCoder<kShapes>;

} // namespace gputpc::gpu::archive
