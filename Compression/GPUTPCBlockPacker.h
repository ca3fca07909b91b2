// Frozen. The bytes of a block:  for each stream the lengths of its two parts, as 16 bits each | all parts | zeros up to a whole word.
// The packer lays the blocks out and copies the parts, with a block of threads for each. The checker serves both ways.
#pragma once

#include "Compression/GPUTPCStreamCoder.h"

namespace gputpc::gpu::archive {

struct GPUTPCBlockPacker : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Compression;
  enum { kLayOut, kCopy };
  struct Args {
    Runs runs;
    Span<const uint32_t> encoded, partStarts;
    Span<const uint32_t> wordsBefore; // one word: of the earlier blocks
    Span<uint32_t> wordsAfter;        // out: with these
    Span<BlockPlace> blocks;          // out
    Span<uint32_t> words;             // out
    uint32_t wordsOfPart;
    uint32_t gapWords; // stay free before each block that has clusters, for its heading in the file
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    if constexpr (iKernel == kLayOut) {
      if (get_global_id(0) == 0) {
        layOut(args);
      }
    } else if (args.wordsAfter[0] <= args.words.size) {
      for (const uint32_t stream : GPUblockItems(args.runs.ofBlock(args.runs.nBlocks()).firstStream)) {
        copy(nThreads, iThread, args, stream);
      }
    }
  }

  GPUdi() static void layOut(const Args& args)
  {
    uint32_t next = args.wordsBefore[0];
    for (uint32_t i = 0; i < args.runs.nBlocks(); i++) {
      const uint32_t first = args.runs.ofBlock(i).firstStream, end = args.runs.ofBlock(i + 1).firstStream;
      const uint32_t words = end - first + (args.partStarts[kParts * end] - args.partStarts[kParts * first] + 3) / 4;
      next += words > 0 ? args.gapWords : 0;
      args.blocks[i] = {next, words, args.runs.all[2 * i].entries, args.runs.all[2 * i + 1].entries};
      next += words;
      if (words > 0 && next <= args.words.size) {
        args.words[next - 1] = 0;
      }
    }
    args.wordsAfter[0] = next;
  }

  GPUdi() static void copy(int32_t nThreads, int32_t iThread, const Args& args, uint32_t stream)
  {
    const uint32_t iBlock = args.runs.runOfStream(stream) / 2, firstStream = args.runs.ofBlock(iBlock).firstStream;
    const uint32_t firstWord = args.blocks[iBlock].firstWord, streams = args.runs.ofBlock(iBlock + 1).firstStream - firstStream;
    const auto bytesOf = [&](uint32_t part) { return args.partStarts[part + 1] - args.partStarts[part]; };
    if (iThread == 0) {
      args.words[firstWord + stream - firstStream] = bytesOf(kParts * stream) | bytesOf(kParts * stream + 1) << 16;
    }
    for (uint32_t part = kParts * stream; part < kParts * (stream + 1); part++) {
      const auto from = reinterpret_cast<GPUglobalref() const uint8_t*>(&args.encoded[part * args.wordsOfPart]);
      const auto to = reinterpret_cast<GPUglobalref() uint8_t*>(&args.words[firstWord + streams]) +
                      (args.partStarts[part] - args.partStarts[kParts * firstStream]);
      for (const uint32_t i : GPUitemsInBlock(bytesOf(part))) {
        to[i] = from[i];
      }
    }
  }
};

// A block's checksum is the sum of its words, each mixed with its place. No change of a single word keeps it. A thread takes many words.
struct GPUTPCBlockChecker : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Compression;
  enum { kSumUp, kReadLengths };
  static constexpr uint32_t kWordsOfThread = 8;
  struct Args {
    Span<const uint32_t> words; // as the packer wrote them, or else
    Span<const uint8_t> bytes;  // as a file has them
    Span<const BlockPlace> blocks;
    Span<uint32_t> checksums; // out, by block; starts as zeros
    Runs runs;                // these two for kReadLengths
    Span<uint32_t> partBytes; // out
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    if constexpr (iKernel == kSumUp) {
      for (uint32_t i = 0; i < args.blocks.size; i++) {
        const BlockPlace block = args.blocks[i];
        const bool isStored = args.bytes.size > 0 || block.firstWord + block.words <= args.words.size;
        uint32_t sum = 0;
        for (const uint32_t word : GPUitems(isStored ? block.words : 0)) {
          sum += mixed(args.bytes.size > 0 ? wordAt(args.bytes, 4 * (block.firstWord + word)) : args.words[block.firstWord + word], word);
        }
        if (sum != 0) {
          fetchAdd(args.checksums[i], sum);
        }
      }
    } else {
      for (const uint32_t stream : GPUitems(args.runs.ofBlock(args.runs.nBlocks()).firstStream)) {
        const uint32_t block = args.runs.runOfStream(stream) / 2;
        const uint32_t lengths = wordAt(args.bytes, 4 * (args.blocks[block].firstWord + stream - args.runs.ofBlock(block).firstStream));
        args.partBytes[kParts * stream] = lengths & 0xFFFF, args.partBytes[kParts * stream + 1] = lengths >> 16;
      }
    }
  }

  GPUdi() static uint32_t mixed(uint32_t word, uint32_t place)
  {
    uint32_t bits = word + (place + 1) * 0x9E3779B1U;
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return bits ^ bits >> 16;
  }
};

} // namespace gputpc::gpu::archive
