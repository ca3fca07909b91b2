#include "Compression/GPUArchiveModel.h"

#include <algorithm>
#include <bit>

namespace gputpc::gpu::archive {
namespace {

// Numbers in the Exp-Golomb code, highest bit first. Like the symbols' coders, the two take a number and return it.
class NumberWriter {
 public:
  uint32_t operator()(uint32_t value, int32_t order)
  {
    const uint64_t shifted = uint64_t{value} + (1U << order);
    for (int32_t bit = 2 * static_cast<int32_t>(std::bit_width(shifted)) - order - 2; bit >= 0; bit--, mBits++) {
      bytes.resize(mBits / 8 + 1);
      bytes.back() |= bit < 64 ? (shifted >> bit & 1) << (7 - mBits % 8) : 0;
    }
    return value;
  }

  std::vector<uint8_t> bytes;

 private:
  size_t mBits = 0;
};

class NumberReader {
 public:
  explicit NumberReader(std::span<const uint8_t> bytes) : mBytes(bytes) {}

  uint32_t operator()(uint32_t /*value*/, int32_t order)
  {
    constexpr int32_t kLongest = 32;
    int32_t bits = order;
    while (bits < kLongest && nextBit() == 0) {
      bits++;
    }
    uint64_t shifted = 1;
    for (; bits > 0; bits--) {
      shifted = shifted << 1 | nextBit();
    }
    return static_cast<uint32_t>(shifted - (1U << order));
  }
  bool hasReadAll() const { return (mBits + 7) / 8 == mBytes.size(); }

 private:
  uint32_t nextBit()
  {
    const size_t bit = mBits++;
    return bit / 8 < mBytes.size() ? mBytes[bit / 8] >> (7 - bit % 8) & 1 : 1;
  }

  std::span<const uint8_t> mBytes;
  size_t mBits = 0;
};

// The differences 0, -1, 1, -2, ... from what was expected count as 0, 1, 2, 3, ...
template <class Coder>
int32_t codeNear(Coder& coder, int32_t expected, int32_t order, int32_t value)
{
  const uint32_t difference = static_cast<uint32_t>(value) - static_cast<uint32_t>(expected);
  const uint32_t folded = coder(difference << 1 ^ -(difference >> 31), order);
  return static_cast<int32_t>(static_cast<uint32_t>(expected) + (folded >> 1 ^ -(folded & 1)));
}

// Those from the first symbol that occurred to the last.
template <class Coder>
void codeLevels(Coder& coder, std::span<uint16_t> levels)
{
  const auto isUsed = [](uint16_t level) { return level > 0; };
  const auto lastUsed = std::find_if(levels.rbegin(), levels.rend(), isUsed);
  const size_t end = std::min<size_t>(coder(static_cast<uint32_t>(levels.rend() - lastUsed), 0), levels.size());
  if (end > 0) {
    uint16_t before = 0;
    for (size_t i = coder(static_cast<uint32_t>(std::ranges::find_if(levels, isUsed) - levels.begin()), 2); i < end; i++) {
      before = levels[i] = static_cast<uint16_t>(codeNear(coder, before, static_cast<int32_t>(std::bit_width(before)) / 2, levels[i]));
    }
  }
}

template <class Coder>
void codeModel(Coder& coder, ArchiveModel& model)
{
  constexpr uint32_t kMostRows = 1 << kRowBits, kMostPads = 1023;
  model.numbers = {{static_cast<int32_t>(coder(model.numbers.fourBins.raw, 0))}, coder(model.numbers.isReduced, 0) != 0 ? 1 : 0};
  model.timeBins = std::min<uint32_t>(coder(model.timeBins, 0), kTimeMask / kSteps);
  model.rows.resize(std::clamp(coder(static_cast<uint32_t>(model.rows.size()), 0), 1U, kMostRows));
  ModelRow before{};
  for (Fixed step{}; ModelRow & row : model.rows) {
    row.x = {codeNear(coder, (before.x + step).raw, 0, row.x.raw)};
    row.fourPads = {codeNear(coder, before.fourPads.raw, 0, row.fourPads.raw)};
    row.perFourPads = row.fourPads.inverse();
    row.pads = std::clamp<int32_t>(codeNear(coder, before.pads, 0, row.pads), 1, kMostPads);
    step = row.x - before.x, before = row;
  }
  for (int16_t& weight : model.weights) {
    weight = static_cast<int16_t>(codeNear(coder, 0, 6, weight));
  }
  for (int32_t table = 0; table < kTables; table++) {
    const TableShape shape = shapeOf(table);
    for (int32_t context = 0; context < shape.contexts; context++) {
      codeLevels(coder, std::span(model.levels).subspan(shape.entryOf(context), shape.symbols));
    }
  }
}

} // namespace

// Each symbol gets one share, so that any can be coded, and the others go by the counts.
std::vector<uint16_t> ArchiveModel::tables() const
{
  std::vector<uint16_t> shares(levels.size());
  for (int32_t table = 0; table < kTables; table++) {
    const TableShape shape = shapeOf(table);
    for (int32_t context = 0; context < shape.contexts; context++) {
      const auto own = std::span(levels).subspan(shape.entryOf(context), shape.symbols);
      uint64_t total = 0, before = 0, byCounts = 0;
      for (const uint64_t level : own) {
        total += level * level;
      }
      uint16_t* entries = &shares[shape.entryOf(context)];
      for (int32_t symbol = 0; symbol < shape.symbols; symbol++) {
        if (const uint64_t level = own[symbol]; level > 0) {
          before += level * level, byCounts = before * (kAllShares - shape.symbols) / total;
        }
        entries[symbol + 1] = static_cast<uint16_t>(total > 0 ? symbol + 1 + byCounts : (symbol + 1) * (kAllShares / shape.symbols));
      }
    }
  }
  return shares;
}

std::vector<uint8_t> ArchiveModel::bytes() const
{
  ArchiveModel copy = *this;
  NumberWriter writer;
  codeModel(writer, copy);
  return std::move(writer.bytes);
}

std::optional<ArchiveModel> ArchiveModel::fromBytes(std::span<const uint8_t> bytes)
{
  ArchiveModel model;
  NumberReader reader(bytes);
  codeModel(reader, model);
  return reader.hasReadAll() ? std::optional(std::move(model)) : std::nullopt;
}

} // namespace gputpc::gpu::archive
