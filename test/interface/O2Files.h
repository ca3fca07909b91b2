// Made-up files in the layouts of O2's dump folders.
#pragma once

#include <cstring>
#include <functional>
#include <string>

#include "gputpc/Detector.h"

namespace gputpc::test {

template <class... Values>
void putAt(std::string& bytes, size_t at, const Values&... values)
{
  bytes.resize(std::max(bytes.size(), at + (sizeof(values) + ...)));
  ((std::memcpy(&bytes[at], &values, sizeof(values)), at += sizeof(values)), ...);
}

template <class... Values>
std::string packed(const Values&... values)
{
  std::string bytes;
  putAt(bytes, 0, values...);
  return bytes;
}

inline std::string plainDump(const std::string& content) { return packed(uint64_t{content.size()}) + content; }

// 0.5 cm per bin from bin 8 on. All rows have flat knots at their two ends and at five even drift lengths, where x moves by `shiftOfX`.
inline std::string transformDump(const Detector& alice, const std::function<float(int driftKnot)>& shiftOfX)
{
  constexpr size_t kRows = 152, kSectors = 36, kGridAt = kRows * 32 + kSectors * kRows * 56, kKnotsAt = kGridAt + 168,
                   kValuesAt = kKnotsAt + 56;
  constexpr int32_t kInU = 2, kInV = 5;
  static_assert(kValuesAt % 16 == 0);
  std::string object(4552, '\0'), buffer;
  putAt(object, 76, int32_t{kRows}, 250.F, 250.F, 0.F, 1 / 250.F, 1 / 250.F);
  for (size_t row = 0; row < kRows; row++) {
    const PadRow& own = alice.rows[row];
    const float width = own.padWidth * static_cast<float>(own.pads - 1);
    putAt(object, 404 + 24 * row, own.x, own.pads - 1, own.padWidth, -width / 2, 1 / width);
  }
  putAt(object, 4268, int32_t{1});
  putAt(object, 4504, uint32_t{1}, 8.F, 0.5F);
  putAt(buffer, kGridAt, 8 * (kInU + kInV));
  putAt(buffer, kGridAt + 32, 8 * kInU);
  putAt(buffer, kGridAt + 60, kInU);
  putAt(buffer, kGridAt + 124, kInV);
  putAt(buffer, kKnotsAt + 8, 1.F);
  for (size_t knot = 0; knot < size_t{kInU} * kInV; knot++) {
    putAt(buffer, kValuesAt + 48 * knot, shiftOfX(static_cast<int>(knot / kInU)), std::array<float, 11>{});
    putAt(buffer, kKnotsAt + 8 * (kInU + knot % kInV), static_cast<float>(knot % kInV));
  }
  return packed(uint64_t{object.size()}, uint64_t{buffer.size()}) + object + buffer;
}

} // namespace gputpc::test
