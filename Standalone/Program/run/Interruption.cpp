#include "Standalone/Program/run/Interruption.h"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <mutex>

namespace gputpc::program {

namespace {

constexpr std::chrono::milliseconds kLongestDelay{500};

sigset_t endingSignals()
{
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

} // namespace

Interruption::Interruption(std::function<void()> lastWords) : mLastWords(std::move(lastWords))
{
  const sigset_t signals = endingSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  mWatcher = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

Interruption::~Interruption()
{
  mWatcher.request_stop();
  pthread_kill(mWatcher.native_handle(), SIGINT);
  mWatcher.join();
  const sigset_t signals = endingSignals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void Interruption::watch(const std::stop_token& stop)
{
  const sigset_t signals = endingSignals();
  int received = 0;
  sigwait(&signals, &received);
  if (stop.stop_requested()) {
    return;
  }
  std::signal(received, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr); // a second Ctrl-C waits for nothing
  const std::unique_lock noMoreWriting(mWriting, std::chrono::system_clock::now() + kLongestDelay);
  mLastWords();
  std::raise(received);
}

} // namespace gputpc::program
