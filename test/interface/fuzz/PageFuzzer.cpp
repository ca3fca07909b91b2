// Damages sound pages, and runs the kernels that decode them and find their clusters. Every index into a span is checked.
#include <vector>

#include "Clusterizer/GPUTPCClusterFinder.h"
#include "Clusterizer/GPUTPCPageDecoder.h"
#include "Detector/GPUParamBuilder.h"
#include "FuzzInput.h"
#include "IO/BuiltInDetectors.h"
#include "Standalone/Simulation/Pages.h"

using namespace gputpc;
using namespace gputpc::gpu;

namespace {

constexpr int32_t kTimeBins = 60;
constexpr Piece kPiece{0, 1, 0, 1};

template <class T>
Span<T> spanOf(std::vector<T>& values)
{
  return {values.data(), static_cast<uint32_t>(values.size()), 0};
}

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
  return pages;
}

const GPUParam& aliceParam()
{
  static GPUParam param{};
  if (param.detector.nRows == 0) {
    describeDetector(param, internal::aliceRun3());
    describeFrame(param, {0.5F, 0}, true);
  }
  return param;
}

template <class Kernel>
void runOnOneThread(const typename Kernel::Args& args)
{
  typename Kernel::GPUSharedMemory smem;
  Kernel::template Thread<0, NativeFloat>(1, 1, 0, 0, smem, aliceParam(), args);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
  static const std::array sound{soundPages(1), soundPages(2), soundPages(3), soundPages(4)};
  static const Detector alice = internal::aliceRun3();
  const uint8_t choice = size > 0 ? data[size - 1] : 0;
  simulation::Pages pages = sound[choice % sound.size()];
  fuzz::damage(std::as_writable_bytes(std::span(pages.bytes)), {data, size}, GPUTPC_PAGE_BYTES);

  std::vector<RowLayout> rows;
  int32_t groups = 0;
  for (const PadRow& row : alice.rows) {
    rows.push_back({row.pads, groups, (row.pads + kPadsInGroup - 1) / kPadsInGroup});
    groups += rows.back().groups;
  }
  static std::vector<uint32_t> words(static_cast<size_t>(groups) * RowImage::kWordsInGroup * kPiece.nBins());
  std::vector<uint8_t> isUsed(rows.size() * (kPiece.nStrips + 2));
  std::vector<uint32_t> starts(kEndpointsInSector + 1, pages.inEndpoint[0]), faults(1);
  starts[0] = 0;
  const PadImage image{spanOf(words), spanOf(isUsed), spanOf(rows)};
  const Span<uint32_t> fault = spanOf(faults);
  runOnOneThread<GPUTPCPageDecoder>(
      {spanOf(pages.bytes), spanOf(starts), spanOf(pages.cabling), image, {fault, fault, fault}, kPiece, 0, kTimeBins});
  if (choice >= 0xF0) { // it takes far longer
    std::vector<gputpc_cluster> slots(3000);
    std::vector<FoundInTiles::Slots> slotsOfTile(rows.size());
    std::vector<uint32_t> slotCounter(1), inTile(rows.size());
    const FoundInTiles found{spanOf(slots), spanOf(slotCounter), spanOf(slotsOfTile), spanOf(inTile)};
    runOnOneThread<GPUTPCClusterFinder>({image, {}, found, fault, kPiece, {1, 1}, kTimeBins, {}});
  }
  runOnOneThread<GPUPadImageWiper>({image, kPiece});
  return 0;
}
