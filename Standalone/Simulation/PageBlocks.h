// The blocks that hold one time bin of one endpoint, in each version of ALICE's pages.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gputpc::simulation {

// In versions 1 and 2 a line is a row of the endpoint, and a place is a pad. In versions 3 and 4 they are a link and a channel.
struct PageSample {
  uint32_t time;
  uint8_t line, place;
  uint16_t adc;
};

struct PageBlock {
  std::vector<uint8_t> bytes;
  uint32_t samples = 0;
};

// Little-endian, into zeros.
void putNumber(std::span<uint8_t> bytes, size_t at, uint64_t value, size_t length);

// The samples are of one time bin, and sorted. Each block is for its place in a page, which has to be known.
PageBlock rowBlock(std::span<const PageSample> samples, int half, int sampleBits, size_t placeInPage);
// Of one link. `crossing` counts from the page's start.
PageBlock linkBlock(std::span<const PageSample> samples, uint32_t crossing);
// `crossing` counts from the orbit's start.
PageBlock denseBlock(std::span<const PageSample> samples, uint32_t crossing);

// The stretches of samples that have the same value of a member.
template <class Member>
std::vector<std::span<const PageSample>> groupedBy(std::span<const PageSample> samples, Member PageSample::*member)
{
  std::vector<std::span<const PageSample>> groups;
  for (size_t first = 0, end = 1; first < samples.size(); end++) {
    if (end == samples.size() || samples[end].*member != samples[first].*member) {
      groups.push_back(samples.subspan(first, end - first));
      first = end;
    }
  }
  return groups;
}

} // namespace gputpc::simulation
