#include "Standalone/Program/Console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace gputpc::program {

namespace {

constexpr const char* kEraseLine = "\r\033[K";
constexpr double kRedrawSeconds = 0.1, kFirstLogSeconds = 1, kLongestLogSeconds = 60;

void put(std::FILE* stream, const std::string& text)
{
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

} // namespace

Console::Console() : mIsTerminal(isatty(STDERR_FILENO) != 0), mNextProgressSeconds(mIsTerminal ? 0 : kFirstLogSeconds) {}

Console::~Console()
{
  if (!mStatus.empty()) {
    put(stderr, kEraseLine);
  }
}

void Console::print(std::string_view lines) { write(stdout, fmt::format("{}\n", lines)); }

void Console::error(std::string_view message) { write(stderr, fmt::format("gputpc: {}\n", message)); }

void Console::write(std::FILE* stream, const std::string& text)
{
  const std::scoped_lock lock(mMutex);
  put(stderr, mStatus.empty() ? "" : kEraseLine);
  put(stream, text);
  put(stderr, mStatus);
}

void Console::progress(double shareDone, double secondsSpent)
{
  const std::scoped_lock lock(mMutex);
  const bool finished = shareDone > 1 - 1e-9;
  if (finished && !mStatus.empty()) {
    mStatus.clear();
    put(stderr, kEraseLine);
  }
  if (finished || shareDone <= 0 || secondsSpent < mNextProgressSeconds) {
    return;
  }
  mNextProgressSeconds = secondsSpent + (mIsTerminal ? kRedrawSeconds : std::min(secondsSpent, kLongestLogSeconds));
  if (mIsTerminal) {
    mStatus = describeProgress(shareDone, secondsSpent);
    put(stderr, kEraseLine + mStatus);
  } else {
    put(stdout, describeProgress(shareDone, secondsSpent) + "\n");
  }
}

std::string causeOf(const std::exception& failure)
{
  return dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? "out of host memory" : failure.what();
}

std::string describe(const Device& device)
{
  if (device.backend == Backend::CPU) {
    return fmt::format("CPU ({})", device.name);
  }
  const std::string platform = device.backend == Backend::OCL ? fmt::format(" platform {}", device.platform) : "";
  return fmt::format("{}{} device {} ({})", backendName(device.backend), platform, device.index, device.name);
}

std::string describeBytes(size_t bytes)
{
  const double megabytes = static_cast<double>(bytes) / 1e6;
  return megabytes < 1e3 ? fmt::format("{:.1f} MB", megabytes) : fmt::format("{:.2f} GB", megabytes / 1e3);
}

std::string describeProgress(double shareDone, double secondsSpent)
{
  const int64_t left = std::llround(secondsSpent * (1 - shareDone) / shareDone);
  return fmt::format("{}% done, {}:{:02}:{:02} left", static_cast<int>(100 * shareDone), left / 3600, left / 60 % 60, left % 60);
}

std::string counted(size_t count, std::string_view noun) { return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s"); }

} // namespace gputpc::program
