#pragma once

#include <stdexcept>

namespace gputpc {

// All that the library throws on purpose. The message is one line.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

} // namespace gputpc
