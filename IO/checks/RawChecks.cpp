#include "IO/checks/RawChecks.h"

#include <cmath>
#include <numeric>

#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

void checkIndex(const char* name, double value, size_t count, std::string_view hint = "")
{
  if (!(value >= 0 && value < static_cast<double>(count)) || value != std::floor(value)) {
    fail("{} is {}, but must be a whole number from 0 to {}{}", name, value, count - 1, hint);
  }
}

void checkDigits(std::span<const gputpc_digit> digits, const Detector& detector, const Calibration& calibration)
{
  if (digits.size() > limits::kDigits) {
    fail("there are {} digits, but the limit is {}", digits.size(), limits::kDigits);
  }
  for (const gputpc_digit& digit : digits) {
    if (digit.sector >= sectorCount(detector) || !hasSector(detector, digit.sector) || digit.row >= detector.rows.size() ||
        digit.pad >= detector.rows[digit.row].pads || digit.time >= calibration.timeBins || digit.adc > limits::kAdc) {
      const DigitValues values{1. * digit.time, 1. * digit.sector, 1. * digit.row, 1. * digit.pad, 1. * digit.adc};
      within(fmt::format("digit {}", &digit - digits.data()), [&] { return checkedDigit(values, detector, calibration); });
    }
  }
}

// By a vote, as any one page may be broken.
bool needsCabling(const RawData& raw)
{
  constexpr size_t kKindAt = 2;
  constexpr int kKindBits = 63, kKindOfLinks = 21, kKindOfDenseLinks = 22;
  int64_t votes = 0;
  for (size_t page = 0; const uint32_t count : raw.pagesInEndpoint) {
    if (count > 0) {
      const int kind = raw.pages[page * GPUTPC_PAGE_BYTES + kKindAt] & kKindBits;
      votes += kind == kKindOfLinks || kind == kKindOfDenseLinks ? 1 : -1;
    }
    page += count;
  }
  return votes > 0;
}

void checkPages(const RawData& raw, const Detector& detector)
{
  if (!raw.digits.empty()) {
    fail("give either digits or raw pages, not both");
  }
  if (sectorCount(detector) != kPageSectors || detector.rows.size() != kPageRows || detector.sides != Sides::Both) {
    fail("raw pages are those of ALICE's {} sectors of {} rows; give digits for another detector", kPageSectors, kPageRows);
  }
  if (raw.pagesInEndpoint.size() != kEndpoints) {
    fail("there are {} counts of pages, but ALICE has {} endpoints", raw.pagesInEndpoint.size(), kEndpoints);
  }
  uint64_t pages = 0;
  for (size_t sector = 0; sector < kPageSectors; sector++) {
    const auto counts = raw.pagesInEndpoint.subspan(sector * kEndpoints / kPageSectors, kEndpoints / kPageSectors);
    const uint64_t inSector = std::accumulate(counts.begin(), counts.end(), uint64_t{0});
    if (inSector > limits::kPagesInSector) {
      fail("sector {} has {} pages, but the limit is {}", sector, inSector, limits::kPagesInSector);
    }
    pages += inSector;
  }
  if (pages * GPUTPC_PAGE_BYTES != raw.pages.size()) {
    fail("the endpoints have {} pages of {} bytes, but there are {} bytes", pages, int{GPUTPC_PAGE_BYTES}, raw.pages.size());
  }
  if (raw.cabling.empty() && needsCabling(raw)) {
    fail("pages of versions 3 and 4 need the cabling, which O2 writes beside its dumps as tpczslinkmapping.dump");
  }
  if (!raw.cabling.empty() && raw.cabling.size() != kCablingBytes) {
    fail("the cabling has {} bytes, but needs {}", raw.cabling.size(), kCablingBytes);
  }
}

} // namespace

gputpc_digit checkedDigit(const DigitValues& values, const Detector& detector, const Calibration& calibration)
{
  checkIndex("sector", values.sector, sectorCount(detector));
  if (!hasSector(detector, static_cast<int32_t>(values.sector))) {
    fail("sector is {}, but the detector has only side {}", values.sector, nameOf(detector.sides));
  }
  checkIndex("row", values.row, detector.rows.size());
  checkIndex("pad", values.pad, detector.rows[static_cast<size_t>(values.row)].pads, " in this row");
  checkIndex("time", values.time, calibration.timeBins, "; check continuous and timeBins");
  checkRange("adc", values.adc, -double{limits::kAdc}, limits::kAdc);
  return {static_cast<uint32_t>(values.time), static_cast<uint16_t>(values.sector), static_cast<uint16_t>(values.row),
          static_cast<uint16_t>(values.pad), static_cast<uint16_t>(std::lround(std::max(values.adc, 0.)))};
}

void checkRawData(const RawData& raw, const Detector& detector, const Calibration& calibration)
{
  checkTakesNativeClusters(detector, "digits and raw pages");
  if (calibration.timeBins == 0) {
    fail("digits and raw pages need the calibration's timeBins");
  }
  if (raw.pages.empty() && raw.pagesInEndpoint.empty()) {
    checkDigits(raw.digits, detector, calibration);
  } else {
    checkPages(raw, detector);
  }
}

} // namespace gputpc::internal
