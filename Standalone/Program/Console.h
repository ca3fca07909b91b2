// All that the program prints.
#pragma once

#include <chrono>
#include <cstdio>
#include <exception>
#include <mutex>
#include <string>
#include <string_view>

#include "gputpc/Devices.h"

namespace gputpc::program {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - mStart).count(); }
  double milliseconds() const { return 1e3 * seconds(); }

 private:
  std::chrono::steady_clock::time_point mStart = std::chrono::steady_clock::now();
};

// Any thread may use it.
class Console {
 public:
  Console();
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void print(std::string_view lines);
  void error(std::string_view message);
  // One line that is redrawn on a terminal. A log gets plain lines: after a second, and then ever more rarely.
  void progress(double shareDone, double secondsSpent);

 private:
  void write(std::FILE* stream, const std::string& text);

  std::mutex mMutex;
  bool mIsTerminal;
  std::string mStatus; // the line that the terminal shows
  double mNextProgressSeconds;
};

std::string causeOf(const std::exception& failure);
std::string describe(const Device& device);
std::string describeBytes(size_t bytes);
std::string describeProgress(double shareDone, double secondsSpent);
// "1 track", "2 tracks".
std::string counted(size_t count, std::string_view noun);

} // namespace gputpc::program
