#include "IO/Digits.h"

#include <cstring>

#include "IO/Csv.h"
#include "IO/DumpSections.h"
#include "IO/EventTable.h"
#include "IO/Npy.h"
#include "IO/checks/RawChecks.h"

namespace gputpc::internal {
namespace {

constexpr const char* kDigitType = "[('time', '<u4'), ('sector', '<u2'), ('row', '<u2'), ('pad', '<u2'), ('adc', '<u2')]";
constexpr std::array<CsvColumn, 5> kDigitColumns{
    {{"time", "", true}, {"sector", "", true}, {"row", "", true}, {"pad", "", true}, {"adc", "", true}}};

template <class Number>
double numberAt(const std::byte* at)
{
  Number value{};
  std::memcpy(&value, at, sizeof(value));
  return static_cast<double>(value);
}

// One field of an array's records.
struct DigitField {
  uint64_t offset;
  double (*read)(const std::byte*);

  DigitField(const NpyFile& array, std::string_view name)
  {
    static const std::map<std::string_view, double (*)(const std::byte*)> readers{
        {"|u1", numberAt<uint8_t>}, {"<u2", numberAt<uint16_t>}, {"<u4", numberAt<uint32_t>}, {"<u8", numberAt<uint64_t>},
        {"|i1", numberAt<int8_t>},  {"<i2", numberAt<int16_t>},  {"<i4", numberAt<int32_t>},  {"<i8", numberAt<int64_t>},
        {"<f4", numberAt<float>},   {"<f8", numberAt<double>}};
    const auto field = std::ranges::find(array.fields(), name, &NpyFile::Field::name);
    if (field == array.fields().end()) {
      fail("it has no field {}; digits are a structured array with time, sector, row, pad and adc", name);
    }
    if (!readers.contains(field->type) || field->count != 1) {
      fail("the field {} must be one little-endian number, but its type is {}", name, inQuotes(field->type));
    }
    offset = field->offset, read = readers.at(field->type);
  }
  double of(const std::byte* record) const { return read(record + offset); }
};

void convertDigits(const NpyFile& array, std::span<gputpc_digit> digits, const Detector& detector, const Calibration& calibration)
{
  constexpr size_t kPieceBytes = 1 << 20;
  const DigitField time(array, "time"), sector(array, "sector"), row(array, "row"), pad(array, "pad"), adc(array, "adc");
  const size_t inPiece = kPieceBytes / array.elementBytes() + 1;
  std::vector<std::byte> piece;
  for (size_t i = 0; i < digits.size(); i++) {
    if (i % inPiece == 0) {
      piece.resize(std::min(inPiece, digits.size() - i) * array.elementBytes());
      array.read(i, piece);
    }
    const std::byte* const record = &piece[i % inPiece * array.elementBytes()];
    try {
      digits[i] = checkedDigit({time.of(record), sector.of(record), row.of(record), pad.of(record), adc.of(record)}, detector, calibration);
    } catch (const Error&) {
      rethrowAt(fmt::format("digit {}", i));
    }
  }
}

} // namespace

Event readDigitArray(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration,
                     const Frame::Allocator& allocate)
{
  return within(file, [&] {
    const NpyFile array(file);
    if (array.shape().size() != 1 || array.type() != "records") {
      fail("digits are a one-dimensional structured array with the fields time, sector, row, pad and adc, but this one is {} of {}",
           shapeText(array.shape()), array.type());
    }
    checkRange("the number of digits", static_cast<double>(array.shape()[0]), 0, limits::kDigits);
    const std::shared_ptr<std::byte[]> memory = allocateRecords(array.shape()[0] * sizeof(gputpc_digit), allocate);
    const std::span digits(reinterpret_cast<gputpc_digit*>(memory.get()), array.shape()[0]);
    if (startsAsNpy(file, kDigitType) && array.elementBytes() == sizeof(gputpc_digit)) {
      array.read(0, std::as_writable_bytes(digits));
      checkRawData({.digits = digits}, detector, calibration);
    } else {
      convertDigits(array, digits, detector, calibration);
    }
    return Event{{.raw = RawData{.digits = digits}}, memory};
  });
}

void writeDigitArray(const std::filesystem::path& file, std::span<const gputpc_digit> digits)
{
  writeNpy(file, kDigitType, {digits.size()}, std::as_bytes(digits));
}

DigitTable readDigitTable(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration)
{
  using Digits = std::vector<gputpc_digit>;
  auto [events, columns] =
      readEventTable<Digits>(file, kDigitColumns, calibration.continuous, [&](CsvTable& table, Digits& digits, uint32_t) {
        digits.push_back(
            checkedDigit({table.number(0), table.number(1), table.number(2), table.number(3), table.number(4)}, detector, calibration));
      });
  return {std::move(events), columns.warnings()};
}

} // namespace gputpc::internal
