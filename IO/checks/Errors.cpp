#include "IO/checks/Errors.h"

#include <algorithm>
#include <new>
#include <numeric>
#include <system_error>
#include <utility>
#include <vector>

namespace gputpc::internal {
namespace {

constexpr size_t kLongestQuote = 60;

size_t editDistance(std::string_view from, std::string_view to)
{
  std::vector<size_t> distances(to.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  for (const char letter : from) {
    size_t diagonal = distances[0]++;
    for (size_t i = 1; i <= to.size(); i++) {
      const size_t best = std::min({distances[i] + 1, distances[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)});
      diagonal = std::exchange(distances[i], best);
    }
  }
  return distances.back();
}

} // namespace

void throwError(std::string message)
{
  const auto isControl = [](unsigned char letter) { return letter < ' ' || letter == '\x7f'; };
  std::replace_if(message.begin(), message.end(), isControl, '?');
  throw Error(message);
}

void rethrowAt(const std::string& place)
{
  try {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  } catch (const std::system_error& error) {
    fail("{}: {}", place, error.code().message());
  } catch (const std::bad_alloc&) {
    fail("{}: out of host memory", place);
  }
}

std::string inQuotes(std::string_view text)
{
  std::string result = "\"";
  for (const char letter : text.substr(0, kLongestQuote)) {
    result += letter >= ' ' && letter <= '~' ? std::string(1, letter) : fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return result + (text.size() > kLongestQuote ? "...\"" : "\"");
}

std::string suggestion(std::string_view misspelt, std::span<const std::string_view> known)
{
  const std::string wanted = lowerCase(misspelt.substr(0, kLongestQuote));
  std::string_view closest;
  size_t leastDistance = wanted.size() / 3 + 1;
  for (const std::string_view name : known) {
    if (const size_t distance = editDistance(wanted, lowerCase(name)); distance < leastDistance) {
      leastDistance = distance;
      closest = name;
    }
  }
  return closest.empty() ? "" : fmt::format("; did you mean \"{}\"?", closest);
}

std::string lowerCase(std::string_view text)
{
  std::string result(text);
  for (char& letter : result) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; // whatever the host's locale
  }
  return result;
}

void failRange(std::string_view name, float value, double least, double most, std::string_view unit)
{
  fail("{} is {}, but must be from {} to {}{}{}", name, value, static_cast<float>(least), static_cast<float>(most), unit.empty() ? "" : " ",
       unit);
}

} // namespace gputpc::internal
