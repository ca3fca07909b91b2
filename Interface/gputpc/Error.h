#pragma once

#include <stdexcept>

namespace gputpc {

// All that the library throws on purpose. The message is one line.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The back end can do no more work in this process: its GPU had a fatal error, or was started before a fork.
class __attribute__((visibility("default"))) DeviceLost : public Error {
 public:
  using Error::Error;
};

} // namespace gputpc
