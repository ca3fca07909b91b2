// NumPy's .npy files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "IO/Files.h"
#include "gputpc/NamedArray.h"

namespace gputpc::internal {

using Shape = std::vector<uint64_t>;

// As Python prints it: "(36, 152)" or "(7,)".
std::string shapeText(const Shape& shape);

// An array in C order, whose header has been read and agrees with the size of the file. Errors do not name the file.
class NpyFile {
 public:
  struct Field {
    std::string name; // empty in an array of plain numbers
    std::string type; // such as "<f4"
    uint64_t offset = 0, count = 1;
  };

  explicit NpyFile(const std::filesystem::path& file);

  const Shape& shape() const { return mShape; }
  const std::vector<Field>& fields() const { return mFields; }
  uint64_t elementBytes() const { return mElementBytes; }
  // The type of an array of plain numbers, else "records".
  std::string type() const { return mFields.size() == 1 && mFields[0].name.empty() ? mFields[0].type : "records"; }

  template <class T>
  std::vector<T> read() const
  {
    std::vector<T> values((mFile.size() - mDataOffset) / sizeof(T));
    mFile.read(mDataOffset, std::as_writable_bytes(std::span(values)));
    return values;
  }
  // The elements from `first` on.
  void read(uint64_t first, std::span<std::byte> to) const { mFile.read(mDataOffset + first * mElementBytes, to); }

 private:
  std::string readHeader();
  void parseHeader(const std::string& header);
  void addField(std::string name, const std::string& type, const Shape& shape);

  InputFile mFile;
  uint64_t mDataOffset = 0, mElementBytes = 0;
  Shape mShape;
  std::vector<Field> mFields;
};

// `type` is as NumPy spells it in a header: "'<f4'", or "[('x', '<f4'), ('cov', '<f4', (15,))]" for records.
void writeNpy(const std::filesystem::path& file, std::string_view type, const Shape& shape, Bytes data);
// Whether the file begins as writeNpy() begins one of this type, as far as the file goes.
bool startsAsNpy(const std::filesystem::path& file, std::string_view type);
// A caller's array, whose name, type and size are checked. It must not exist yet.
void writeNamedArray(const std::filesystem::path& folder, const NamedArray& array);

} // namespace gputpc::internal
