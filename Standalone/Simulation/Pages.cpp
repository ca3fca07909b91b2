#include "Standalone/Simulation/Pages.h"

#include <algorithm>
#include <array>
#include <utility>

#include "Standalone/Simulation/PageBlocks.h"
#include "gputpc/Error.h"

namespace gputpc::simulation {
namespace {

constexpr int kSectors = 36, kRegions = 10, kChannels = 80, kCablingEntries = 23296;
constexpr std::array kFirstRows{0, 17, 32, 48, 63, 81, 97, 113, 127, 140, 152}, kLinks{15, 15, 18, 18, 18, 18, 20, 20, 20, 20, 0};
constexpr uint32_t kCrossingsPerOrbit = 3564, kCrossingsPerBin = 8;
constexpr size_t kReadoutHeader = 64, kDataHeader = 16;

// Where a pad's samples go.
struct Wire {
  uint8_t endpoint, line, place;
};

// The made-up cabling takes a region's pads column by column, so that a link reads a few pads of many rows, as a real one does.
struct Wiring {
  std::vector<std::vector<Wire>> ofPad; // [row][pad]
  std::vector<uint8_t> cabling;

  Wiring(const Detector& detector, int version) : ofPad(detector.rows.size()), cabling(version > 2 ? 2 * kCablingEntries : 0, UINT8_MAX)
  {
    for (int region = 0; region < kRegions; region++) {
      const int firstRow = kFirstRows[region], endRow = kFirstRows[region + 1], middleRow = (firstRow + endRow) / 2;
      for (int pad = 0, wired = 0; pad <= UINT8_MAX; pad++) {
        for (int row = firstRow; row < endRow; row++) {
          if (pad < detector.rows[row].pads) {
            const int half = row < middleRow ? 0 : 1;
            ofPad[row].push_back(version > 2 ? connect(region, wired++, row, pad)
                                             : wire(2 * region + half, row - (half == 0 ? firstRow : middleRow), pad));
          }
        }
      }
    }
  }

  static Wire wire(int endpoint, int line, int place)
  {
    return {static_cast<uint8_t>(endpoint), static_cast<uint8_t>(line), static_cast<uint8_t>(place)};
  }

  Wire connect(int region, int number, int row, int pad)
  {
    constexpr std::array kFirstCards{0, 15, 33, 51, 71};
    constexpr std::array kFirstInputs{0, 16, 32, 48, 64, 96, 112, 128, 144, 80}; // of the ten streams of a card
    const int link = number / kChannels, channel = number % kChannels;
    const size_t entry =
        256 * (kFirstCards[region / 2] + link) + kFirstInputs[channel % 10 / 2 + 5 * (region % 2)] + channel % 2 + 2 * (channel / 10);
    cabling[2 * entry] = static_cast<uint8_t>(row), cabling[2 * entry + 1] = static_cast<uint8_t>(pad);
    return wire(2 * region + (link < (kLinks[region] + 1) / 2 ? 0 : 1), link, channel);
  }
};

// Appends the pages of one endpoint and one orbit.
class OrbitWriter {
 public:
  OrbitWriter(std::vector<uint8_t>& out, int version, int endpoint, uint32_t firstOrbit, uint32_t orbitInFrame)
      : mOut(out),
        mVersion(version),
        mEndpoint(endpoint),
        mOrbit(firstOrbit + orbitInFrame),
        mFirstCrossing(orbitInFrame * kCrossingsPerOrbit)
  {
  }

  void write(std::span<const PageSample> samples)
  {
    for (const std::span<const PageSample> bin : groupedBy(samples, &PageSample::time)) {
      const uint32_t crossing = bin.front().time * kCrossingsPerBin - mFirstCrossing;
      mVersion == 4 ? addDense(bin, crossing) : mVersion == 3 ? addLinks(bin, crossing) : addRows(bin, crossing);
    }
    if (!mData.empty() || mPages == 0) {
      finishPage();
    }
  }

 private:
  size_t dataStart() const { return kReadoutHeader + (mVersion == 4 ? 0 : mVersion == 3 ? kDataHeader : kDataHeader / 2); }
  size_t room() const { return GPUTPC_PAGE_BYTES - dataStart() - (mVersion == 4 ? kDataHeader : 0) - mData.size(); }

  void add(const PageBlock& block, uint32_t crossing)
  {
    mStart = mBlocks++ == 0 ? crossing : mStart;
    mLast = crossing, mSamples += block.samples;
    mData.insert(mData.end(), block.bytes.begin(), block.bytes.end());
  }

  // A page has a block for every bin from its first to its last.
  void addRows(std::span<const PageSample> bin, uint32_t crossing)
  {
    const int bits = mVersion == 1 ? 10 : 12;
    const size_t gap = mBlocks == 0 ? 0 : (crossing - mLast) / kCrossingsPerBin - 1;
    if (mBlocks + gap >= UINT8_MAX || 2 * gap + rowBlock(bin, 0, bits, 0).bytes.size() > room()) {
      finishPage();
    }
    while (mBlocks > 0 && mLast + kCrossingsPerBin < crossing) {
      add(rowBlock({}, 0, bits, 0), mLast + kCrossingsPerBin);
    }
    add(rowBlock(bin, mEndpoint % 2, bits, dataStart() + mData.size()), crossing);
  }

  void addLinks(std::span<const PageSample> bin, uint32_t crossing)
  {
    for (const std::span<const PageSample> link : groupedBy(bin, &PageSample::line)) {
      if (mBlocks > 0 && (linkBlock(link, 0).bytes.size() > room() || (crossing - mStart) / kCrossingsPerBin > UINT8_MAX)) {
        finishPage();
      }
      add(linkBlock(link, mBlocks == 0 ? 0 : crossing - mStart), crossing);
    }
  }

  // A block that does not fit runs on into the next page.
  void addDense(std::span<const PageSample> bin, uint32_t crossing)
  {
    if (room() == 0) {
      finishPage();
    }
    PageBlock block = denseBlock(bin, crossing);
    const std::vector<uint8_t> rest(block.bytes.begin() + static_cast<ptrdiff_t>(std::min(room(), block.bytes.size())), block.bytes.end());
    block.bytes.resize(block.bytes.size() - rest.size());
    add(block, crossing);
    if (!rest.empty()) {
      finishPage(true);
      mData = rest, mCarried = rest.size();
    }
  }

  void finishPage(bool runsOn = false)
  {
    constexpr uint64_t kReadoutVersion = 7, kZeroSuppressed = 2, kLongSpan = 2, kRunsOn = 4, kMark = 0xFD;
    constexpr std::array kKinds{15, 15, 21, 22};
    mOut.resize(mOut.size() + GPUTPC_PAGE_BYTES);
    const std::span<uint8_t> page = std::span(mOut).last(GPUTPC_PAGE_BYTES);
    const size_t end = dataStart() + mData.size(),
                 header = mVersion == 4 ? (end + kDataHeader - 1) / kDataHeader * kDataHeader : kReadoutHeader;
    putNumber(page, 0, kReadoutVersion | kReadoutHeader << 8 | (mEndpoint << 6 | kKinds[mVersion - 1]) << 16, 4);
    putNumber(page, 8, GPUTPC_PAGE_BYTES | (mData.empty() ? kReadoutHeader : std::max(end, mVersion == 4 ? header + kDataHeader : 0)) << 16,
              4);
    putNumber(page, 20, mOrbit, 4), putNumber(page, 36, mPages++, 2), putNumber(page, 48, kZeroSuppressed, 4);
    if (!mData.empty()) {
      const uint32_t span = mVersion <= 2 ? mBlocks : (mLast - mStart) / kCrossingsPerBin;
      std::ranges::copy(mData, page.subspan(dataStart()).begin());
      putNumber(page, header, mVersion | (span & UINT8_MAX) << 8 | mEndpoint / 2 << 16 | uint64_t{mStart} << 32 | uint64_t{mSamples} << 48,
                8);
      const uint64_t flags = (span > UINT8_MAX ? kLongSpan : 0) | (runsOn ? kRunsOn : 0),
                     offset = mVersion == 4 ? kReadoutHeader + mCarried : 0;
      putNumber(page, header + 8, mVersion <= 2 ? 0 : offset | mBlocks << 16 | flags << 32 | kMark << 56, 8);
    }
    mData.clear();
    mCarried = mBlocks = mSamples = 0;
    mStart = mLast;
  }

  std::vector<uint8_t>& mOut;
  int mVersion, mEndpoint;
  uint32_t mOrbit, mFirstCrossing, mPages = 0;
  // Of the present page. Its first and last crossing count within the orbit.
  std::vector<uint8_t> mData;
  size_t mCarried = 0;
  uint32_t mBlocks = 0, mSamples = 0, mStart = 0, mLast = 0;
};

uint32_t orbitOf(uint32_t bin) { return bin * kCrossingsPerBin / kCrossingsPerOrbit; }

} // namespace

void checkHasPages(const Detector& detector)
{
  bool fits = 2 * detector.sectorsPerSide == kSectors && std::ssize(detector.rows) == kFirstRows.back() && detector.sides == Sides::Both;
  for (int region = 0; fits && region < kRegions; region++) {
    int pads = 0;
    for (int row = kFirstRows[region]; row < kFirstRows[region + 1]; row++) {
      pads += detector.rows[row].pads;
      fits = fits && detector.rows[row].pads <= UINT8_MAX;
    }
    fits = fits && pads <= kChannels * kLinks[region];
  }
  if (!fits) {
    throw Error("raw pages are those of ALICE's pad plane; use digits=1 for another detector");
  }
}

Pages packPages(const Detector& detector, std::span<const gputpc_digit> digits, uint32_t timeBins, int version, uint32_t firstOrbit)
{
  checkHasPages(detector);
  const Wiring wiring(detector, version);
  std::vector<Pages> sectors(kSectors);
#pragma omp parallel for schedule(dynamic)
  for (int sector = 0; sector < kSectors; sector++) {
    std::array<std::vector<PageSample>, size_t{2} * kRegions> endpoints;
    for (auto digit = std::ranges::lower_bound(digits, sector, {}, &gputpc_digit::sector); digit != digits.end() && digit->sector == sector;
         ++digit) {
      const Wire wire = wiring.ofPad[digit->row][digit->pad];
      endpoints[wire.endpoint].push_back({digit->time, wire.line, wire.place, digit->adc});
    }
    Pages& own = sectors[sector];
    for (int endpoint = 2 * kRegions * sector; std::vector<PageSample> & samples : endpoints) {
      std::ranges::sort(samples, {},
                        [](const PageSample& sample) { return uint64_t{sample.time} << 16 | sample.line << 8 | sample.place; });
      const size_t before = own.bytes.size();
      auto first = samples.begin();
      for (uint32_t orbit = 0; orbit <= orbitOf(timeBins - 1); orbit++) {
        const auto end =
            std::partition_point(first, samples.end(), [&](const PageSample& sample) { return orbitOf(sample.time) == orbit; });
        OrbitWriter(own.bytes, version, endpoint, firstOrbit, orbit).write({std::exchange(first, end), end});
      }
      own.inEndpoint.push_back(static_cast<uint32_t>((own.bytes.size() - before) / GPUTPC_PAGE_BYTES));
      endpoint++;
    }
  }
  Pages pages{{}, {}, wiring.cabling, firstOrbit};
  for (Pages& sector : sectors) {
    pages.bytes.insert(pages.bytes.end(), sector.bytes.begin(), sector.bytes.end());
    pages.inEndpoint.insert(pages.inEndpoint.end(), sector.inEndpoint.begin(), sector.inEndpoint.end());
    sector = {};
  }
  return pages;
}

} // namespace gputpc::simulation
