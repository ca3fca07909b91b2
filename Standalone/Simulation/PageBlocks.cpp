#include "Standalone/Simulation/PageBlocks.h"

#include <algorithm>
#include <array>

namespace gputpc::simulation {
namespace {

constexpr int kFineBits = 12; // such samples count quarters

void appendSamples(std::vector<uint8_t>& bytes, std::span<const PageSample> samples, size_t bits)
{
  const size_t first = bytes.size();
  bytes.resize(first + (samples.size() * bits + 7) / 8);
  for (size_t bit = 0; const PageSample& sample : samples) {
    putNumber(bytes, first + bit / 8, uint64_t{sample.adc} << (bits == kFineBits ? 2 : 0) << bit % 8, 2);
    bit += bits;
  }
}

std::array<uint8_t, 10> channelMasks(std::span<const PageSample> link)
{
  std::array<uint8_t, 10> masks{};
  for (const PageSample& sample : link) {
    masks[sample.place / 8] |= 1 << sample.place % 8;
  }
  return masks;
}

} // namespace

void putNumber(std::span<uint8_t> bytes, size_t at, uint64_t value, size_t length)
{
  for (size_t i = 0; i < length; i++) {
    bytes[at + i] |= static_cast<uint8_t>(value >> 8 * i);
  }
}

PageBlock rowBlock(std::span<const PageSample> samples, int half, int sampleBits, size_t placeInPage)
{
  const auto rows = groupedBy(samples, &PageSample::line);
  std::vector<uint8_t> bytes(2 * std::max<size_t>(rows.size(), 1));
  for (size_t index = 0; index < rows.size(); index++) {
    const std::span<const PageSample> row = rows[index];
    putNumber(bytes, 0, half << 15 | 1 << row.front().line, 2);
    putNumber(bytes, 2 * index, index > 0 ? placeInPage + bytes.size() : 0, 2);
    const size_t runsAt = bytes.size();
    bytes.push_back(0);
    for (size_t i = 0; i < row.size(); i++) {
      if (i == 0 || row[i].place != row[i - 1].place + 1) {
        bytes[runsAt]++;
        bytes.insert(bytes.end(), {row[i].place, 0});
      }
      bytes.back() = static_cast<uint8_t>(i + 1);
    }
    appendSamples(bytes, row, sampleBits);
  }
  bytes.resize(bytes.size() + bytes.size() % 2);
  return {bytes, static_cast<uint32_t>(samples.size())};
}

PageBlock linkBlock(std::span<const PageSample> samples, uint32_t crossing)
{
  constexpr size_t kWord = 16, kMark = 0xFC;
  const size_t words = (samples.size() + 9) / 10;
  const auto masks = channelMasks(samples);
  std::vector<uint8_t> bytes(masks.begin(), masks.end());
  bytes.resize(kWord * (1 + words));
  putNumber(bytes, 10, crossing | words << 12 | uint64_t{samples.front().line} << 24 | kMark << 40, 6);
  for (size_t i = 0; i < samples.size(); i++) {
    putNumber(bytes, kWord + i / 5 * 8, uint64_t{samples[i].adc} << (2 + kFineBits * (i % 5)), 8);
  }
  return {bytes, static_cast<uint32_t>(samples.size())};
}

PageBlock denseBlock(std::span<const PageSample> samples, uint32_t crossing)
{
  constexpr uint32_t kAllGroups = 0x3FF, kHasAllGroups = 32;
  const auto links = groupedBy(samples, &PageSample::line);
  std::vector<uint8_t> bytes(2);
  putNumber(bytes, 0, links.size() | crossing << 4, 2);
  for (const std::span<const PageSample> link : links) {
    const auto masks = channelMasks(link);
    uint32_t groups = 0;
    for (const PageSample& sample : link) {
      groups |= 1U << sample.place / 8;
    }
    bytes.push_back(static_cast<uint8_t>(link.front().line | (groups == kAllGroups ? kHasAllGroups : groups >> 8 << 6)));
    if (groups != kAllGroups) {
      bytes.push_back(static_cast<uint8_t>(groups));
    }
    std::ranges::remove_copy(masks, std::back_inserter(bytes), 0);
  }
  appendSamples(bytes, samples, kFineBits);
  return {bytes, static_cast<uint32_t>(samples.size())};
}

} // namespace gputpc::simulation
