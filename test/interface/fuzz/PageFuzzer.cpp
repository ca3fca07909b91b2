// Damages sound pages, and runs the kernels that decode them. Every index into a span is checked.
#include <numeric>
#include <vector>

#include "Chain/GPURawFrame.h"
#include "FuzzInput.h"
#include "IO/BuiltInDetectors.h"
#include "Standalone/Simulation/Pages.h"
#include "test/tracking/Host.h"

using namespace gputpc;
using namespace gputpc::gpu;
using test::runOnHost, test::spanOf;

namespace {

constexpr int32_t kTimeBins = 60;
constexpr Piece kPiece{0, 1, 0, 2};
const GPUParam kNoParam{};

// Those of the first endpoint.
simulation::Pages soundPages(int version)
{
  std::vector<gputpc_digit> digits;
  for (uint32_t cell = 0; cell < 8 * kTimeBins * 30; cell += 1 + cell % 3 / 2) {
    digits.push_back({cell / 30 % kTimeBins, 0, static_cast<uint16_t>(cell / 30 / kTimeBins), static_cast<uint16_t>(cell % 30),
                      static_cast<uint16_t>(scrambled(cell) % 1024)});
  }
  simulation::Pages pages = simulation::packPages(internal::aliceRun3(), digits, kTimeBins, version);
  pages.bytes.resize(size_t{pages.inEndpoint[0]} * GPUTPC_PAGE_BYTES);
  std::fill(pages.inEndpoint.begin() + 1, pages.inEndpoint.end(), 0);
  return pages;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
  static const std::array sound{soundPages(1), soundPages(2), soundPages(3), soundPages(4)};
  static const Detector alice = internal::aliceRun3();
  const uint8_t choice = size > 0 ? data[size - 1] : 0;
  simulation::Pages pages = sound[choice % sound.size()];
  fuzz::damage(std::as_writable_bytes(std::span(pages.bytes)), {data, size}, GPUTPC_PAGE_BYTES);
  RawFrame raw(pages.view(), alice, {.timeBins = kTimeBins});

  const size_t nPages = pages.inEndpoint[0], nBlocks = nPages * GPUTPCPageWalker::kMostBlocks;
  std::vector<PageBlock> blocks(nBlocks);
  std::vector<uint8_t> joined(nPages * PageBlock::kMostJoinedBytes), isUsed(kPiece.stripsInImage());
  std::vector<uint32_t> counter(1), others(1), starts(kTimeBins + 1);
  std::vector<BinPlace> places(nBlocks, {-1, 0});
  std::vector<int32_t> items(nBlocks);
  const Bins byTime{spanOf(starts), spanOf(places), spanOf(items)};
  const Span<uint32_t> other = spanOf(others);
  const BlockOrder order{0, kTimeBins};
  runOnHost<GPUTPCPageWalker, GPUTPCPageWalker::kWalk, GPUTPCPageWalker::kEnlist>(kNoParam,
                                                                                  {spanOf(pages.bytes),
                                                                                   spanOf(raw.pageStarts).slice(0, kEndpointsInSector + 1),
                                                                                   spanOf(blocks),
                                                                                   spanOf(joined),
                                                                                   spanOf(counter),
                                                                                   other,
                                                                                   byTime,
                                                                                   {other, other, other},
                                                                                   order,
                                                                                   raw.firstOrbit});
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  runOnHost<GPUBinsKernel>(kNoParam, byTime);

  // A GPU's threads share a block's links or rows.
  static std::vector<uint32_t> words(raw.rowOfColumn.size() * PadImage::kWordsInOctet * kPiece.nBins());
  const PadImage image{spanOf(words), spanOf(isUsed), spanOf(raw.rows), spanOf(raw.rowOfColumn)};
  const GPUTPCPagePainter::Args painting{spanOf(pages.bytes),  spanOf(joined), spanOf(blocks), byTime.starts, byTime.items,
                                         spanOf(raw.channels), image,          other,          kPiece,        order};
  static GPUTPCPagePainter::GPUSharedMemory line;
  for (int32_t threads = 1 + choice / 4 % 10, item = 0; item < threads * kTimeBins; item++) {
    GPUTPCPagePainter::paint(threads, item % threads, line, painting, 0, item / threads);
  }
  return 0;
}
