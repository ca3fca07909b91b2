// Reads a compressed file, and decodes the start of its blocks with no regard for checksums. Every index into a span is checked.
#include <algorithm>
#include <vector>

#include "Compression/GPUArchiveModel.h"
#include "Compression/GPUTPCStreamCoder.h"
#include "FuzzInput.h"
#include "IO/ArchiveDescription.h"
#include "test/tracking/Host.h"

using namespace gputpc;
using namespace gputpc::gpu::archive;
using test::runOnHost, test::spanOf;

namespace {

const gpu::GPUParam kNoParam{};

// A stream on tracks and a free one, whose parts lie anywhere.
void decodeStreams(ArchiveModel model, internal::Bytes block)
{
  constexpr uint32_t kEntries = 200, kStreams = 2;
  const auto* first = reinterpret_cast<const uint8_t*>(block.data());
  std::vector<uint8_t> bytes(first, first + block.size() / 4 * 4);
  const auto words = static_cast<uint32_t>(bytes.size() / 4);
  if (words < kStreams) {
    return;
  }
  std::vector<uint16_t> tables = model.tables();
  std::vector<Run> runs{{0, kEntries, 0}, {kEntries, kEntries, 1}, {2 * kEntries, 0, kStreams}};
  std::vector<BlockPlace> blocks{{0, words, kEntries, kEntries}};
  std::vector<uint32_t> partStarts{0, 4U * bytes[0], 4U * bytes[1], 4U * bytes[2], 4U * bytes[3]}, places(size_t{2} * kEntries);
  std::vector<Entry> entries(places.size());
  std::vector<Traits> traits(places.size());
  std::vector<gputpc_cluster> clusters(1);
  const CodingArgs args{{spanOf(model.rows), spanOf(tables), spanOf(model.weights)},
                        {spanOf(runs)},
                        spanOf(entries),
                        spanOf(traits),
                        {{}, {}, {}, {}, {}, spanOf(bytes), spanOf(partStarts), spanOf(blocks)},
                        spanOf(places),
                        spanOf(clusters),
                        model.numbers,
                        0,
                        1};
  runOnHost<GPUTPCPositionCoder, kDecode>(kNoParam, args);
  runOnHost<GPUTPCShapeCoder, kDecode>(kNoParam, args);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
  const internal::Bytes given = std::as_bytes(std::span(data, size));
  const internal::ByteSource source = internal::ByteSource::of(given);
  std::vector<std::byte> mended; // with right checksums, so that damage reaches what lies behind them
  for (const internal::Section& section : internal::findSections(source)) {
    internal::appendSection(mended, section.kind, section.index, 0, given.subspan(section.offset, section.bytes));
  }
  return fuzz::feed(
      data, 0, [&](const auto& /*file*/) { internal::parseEvent(given); },
      [&](const auto& /*file*/) {
        const internal::ByteSource sound = internal::ByteSource::of(mended);
        internal::readArchiveDescription(sound, internal::findSections(sound));
      },
      [&](const auto& /*file*/) {
        const internal::ArchiveEvent event = internal::parseEvent(mended);
        const auto fullest = std::ranges::max(event.blocks, {}, [](const auto& block) { return block.bytes.size(); });
        if (const auto model = ArchiveModel::fromBytes({reinterpret_cast<const uint8_t*>(event.model.data()), event.model.size()})) {
          decodeStreams(*model, fullest.bytes);
        }
      });
}
