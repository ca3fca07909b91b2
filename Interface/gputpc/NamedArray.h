#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gputpc/export.h"

namespace gputpc {

// A view of an array that is to be written as a .npy file, beside a frame's clusters or a result's tracks.
struct NamedArray {
  std::string file; // such as "labels.npy"
  std::string type; // as NumPy spells it in a header: "'<f4'", or "[('x', '<f4'), ('cov', '<f4', (15,))]" for records
  std::vector<uint64_t> shape;
  std::span<const std::byte> data; // in C order
};

// The NamedArray::type of a gputpc_track.
GPUTPC_API std::string trackType();

} // namespace gputpc
