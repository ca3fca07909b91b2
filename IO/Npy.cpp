#include "IO/Npy.h"

#include <array>
#include <charconv>

#include "IO/Json.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::string_view kVersion{"\1\0", 2}; // the one that is written
constexpr size_t kBeforeHeader = kMagic.size() + kVersion.size() + sizeof(uint16_t);
constexpr uint64_t kLargestNpy = uint64_t{64} << 30;
constexpr size_t kLongestHeader = 65535;
constexpr size_t kMostDimensions = 32, kMostFields = 1024;

// The header is a Python literal. With other brackets and quotes, and without trailing commas, it is JSON.
std::string asJson(std::string_view literal)
{
  std::string json;
  bool inText = false;
  for (const char letter : literal) {
    if (letter == '\'' || letter == '"') {
      inText = !inText;
      json += '"';
    } else if (inText) {
      json += letter;
    } else if (letter == ')' || letter == ']' || letter == '}') {
      if (json.ends_with(',')) {
        json.pop_back();
      }
      json += letter == ')' ? ']' : letter;
    } else if (letter != ' ') {
      json += letter == '(' ? "[" : lowerCase({&letter, 1});
    }
  }
  return json;
}

Shape shapeOf(const Json& list)
{
  Shape shape;
  for (const Json& length : list.elements(0, kMostDimensions)) {
    shape.push_back(length.integer(0, kLargestNpy));
  }
  return shape;
}

uint64_t product(uint64_t factor, const Shape& shape)
{
  for (const uint64_t length : shape) {
    if (__builtin_mul_overflow(factor, length, &factor) || factor > kLargestNpy) {
      fail("the shape {} is beyond the limit of {} bytes", shapeText(shape), kLargestNpy);
    }
  }
  return factor;
}

// A type is a byte order, a kind and a size: "<f4". Unicode text counts characters of 4 bytes.
uint64_t bytesOfType(std::string_view type)
{
  uint32_t size = 0;
  if (type.size() < 3 || std::from_chars(&type[2], type.data() + type.size(), size).ec != std::errc() || size == 0) {
    fail("the type {} is not one of plain numbers", inQuotes(type));
  }
  return type[1] == 'U' ? uint64_t{size} * 4 : size;
}

} // namespace

std::string shapeText(const Shape& shape)
{
  std::string text;
  for (const uint64_t length : shape) {
    text += fmt::format("{}{}", text.empty() ? "" : ", ", length);
  }
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

NpyFile::NpyFile(const std::filesystem::path& file) : mFile(file, kLargestNpy)
{
  const std::string header = readHeader();
  within("header", [&] { parseHeader(header); });
  if (const uint64_t end = mDataOffset + product(mElementBytes, mShape); end != mFile.size()) {
    fail("it is {}: the shape {} takes {} bytes, but it has {}", end > mFile.size() ? "truncated" : "too long", shapeText(mShape), end,
         mFile.size());
  }
}

std::string NpyFile::readHeader()
{
  const auto start = mFile.valueAt<std::array<char, 8>>(0); // the magic, then the major and minor version
  const char major = start[kMagic.size()];
  if (std::string_view(start.data(), kMagic.size()) != kMagic || major < 1 || major > 3) {
    fail("it is not a .npy file, as numpy.save writes them");
  }
  const size_t length = major == 1 ? mFile.valueAt<uint16_t>(start.size()) : mFile.valueAt<uint32_t>(start.size());
  if (length > kLongestHeader) {
    fail("its header has {} bytes, but the limit is {}", length, kLongestHeader);
  }
  const size_t headerOffset = start.size() + (major == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
  std::string header(length, '\0');
  mFile.read(headerOffset, std::as_writable_bytes(std::span(header)));
  mDataOffset = headerOffset + length;
  return header;
}

void NpyFile::parseHeader(const std::string& header)
{
  const Json root = Json::parse(asJson(header));
  mShape = shapeOf(root["shape"]);
  if (root["fortran_order"].boolean() && mShape.size() > 1) {
    fail("the array is in Fortran order; save numpy.ascontiguousarray of it");
  }
  if (root["descr"].isText()) {
    addField("", root["descr"].text(), {});
    return;
  }
  for (const Json& field : root["descr"].elements(1, kMostFields)) {
    const std::vector<Json> parts = field.elements(2, 3);
    addField(parts[0].text(), parts[1].text(), parts.size() == 3 ? shapeOf(parts[2]) : Shape{});
  }
}

void NpyFile::addField(std::string name, const std::string& type, const Shape& shape)
{
  mFields.push_back({std::move(name), type, mElementBytes, product(1, shape)});
  mElementBytes += product(bytesOfType(type), shape);
}

void writeNpy(const std::filesystem::path& file, std::string_view type, const Shape& shape, Bytes data)
{
  constexpr size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", type, shapeText(shape));
  header.append(kAlignment - 1 - (kBeforeHeader + header.size()) % kAlignment, ' ').append("\n");
  const std::array length{static_cast<uint16_t>(header.size())};
  within(file, [&] { writeFile(file, {bytesOf(kMagic), bytesOf(kVersion), std::as_bytes(std::span(length)), bytesOf(header), data}); });
}

bool startsAsNpy(const std::filesystem::path& file, std::string_view type)
{
  const std::string header = fmt::format("{{'descr': {},", type);
  const InputFile input(file, kLargestNpy);
  std::string start(std::min<uint64_t>(input.size(), kBeforeHeader + header.size()), '\0');
  input.read(0, std::as_writable_bytes(std::span(start)));
  return kMagic.starts_with(start.substr(0, kMagic.size())) && header.starts_with(start.erase(0, kBeforeHeader));
}

void writeNamedArray(const std::filesystem::path& folder, const NamedArray& array)
{
  if (!isPlainName(array.file) || !array.file.ends_with(".npy") || std::filesystem::exists(folder / array.file)) {
    fail("an array is named {}, but needs a file name of its own that ends in .npy", inQuotes(array.file));
  }
  writeNpy(folder / array.file, array.type, array.shape, array.data);
  within(array.file, [&] { return NpyFile(folder / array.file).elementBytes(); }); // holds the header against the size
}

} // namespace gputpc::internal
