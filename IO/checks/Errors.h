// How the interface words and throws its errors.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "gputpc/Error.h"

namespace gputpc::internal {

// Control characters become '?', so that the message stays one line.
[[noreturn]] void throwError(std::string message);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args)
{
  throwError(fmt::format(format, std::forward<Args>(args)...));
}

// Rethrows the exception being handled. An Error, a lack of memory or a file system's error becomes an Error that starts with `place`.
[[noreturn]] void rethrowAt(const std::string& place);

// Runs `work`, whose errors then start with the name of the file or place.
template <class Work>
auto within(const std::string& place, const Work& work)
{
  try {
    return work();
  } catch (...) {
    rethrowAt(place);
  }
}

// A user's text for a message: in quotes, shortened, and with other bytes than printable ASCII escaped.
std::string inQuotes(std::string_view text);

// "; did you mean ...?" if one of the known names is close, else nothing.
std::string suggestion(std::string_view misspelt, std::span<const std::string_view> known);

std::string lowerCase(std::string_view text);

[[noreturn]] void failRange(std::string_view name, float value, double least, double most, std::string_view unit);

// NaN lies in no range.
inline void checkRange(std::string_view name, double value, double least, double most, std::string_view unit = "")
{
  if (!(value >= least && value <= most)) {
    failRange(name, static_cast<float>(value), least, most, unit);
  }
}

} // namespace gputpc::internal
