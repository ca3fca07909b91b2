#include "Standalone/Program/run/Ranks.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <future>
#include <utility>

#include "Standalone/Program/run/Launcher.h"
#include "Standalone/Program/run/Report.h"

namespace gputpc::program {

namespace {

// The module lies among the plugins, beside the library.
std::unique_ptr<Messenger> openMessenger()
{
  Dl_info library{};
  dladdr(version(), &library);
  const std::filesystem::path file = std::filesystem::path(library.dli_fname).parent_path() / "gputpc" / "libgputpc_mpi.so";
  void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL); // MPI's own plugins need its symbols
  void* open = module != nullptr ? dlsym(module, kOpenMessenger) : nullptr;
  if (open == nullptr) {
    throw Error(fmt::format("several ranks need a gputpc that was built with MPI: {}", dlerror()));
  }
  std::unique_ptr<Messenger> messenger(reinterpret_cast<OpenMessenger>(open)());
  if (!messenger) {
    throw Error("this MPI library lacks MPI_THREAD_SERIALIZED");
  }
  return messenger;
}

uint64_t hashOf(const std::vector<std::filesystem::path>& frames)
{
  std::string all;
  for (const std::filesystem::path& frame : frames) {
    all += frame.string() + '\0';
  }
  return std::hash<std::string>()(all);
}

} // namespace

Ranks::Ranks(const std::vector<std::filesystem::path>& frames, const RankPlace& withoutMPI)
    : mMessenger(launchedWithMPI() ? openMessenger() : nullptr),
      mPlace(mMessenger ? mMessenger->place() : withoutMPI),
      mFrames(frames.size()),
      mNextFrame(mPlace.rank + mPlace.ranks)
{
  if (mMessenger && !mMessenger->agree(hashOf(frames))) {
    throw Error("the ranks were given different frames; give each the whole list, and they share it");
  }
}

void Ranks::share(const std::function<void()>& work, const Collector& collect)
{
  if (!collects()) {
    work();
    mMessenger->send({0, Message::Kind::Finished});
    return;
  }
  mCollect = collect;
  std::future<void> ownShare = std::async(std::launch::async, work);
  serveOthers();
  ownShare.get();
}

void Ranks::serveOthers()
{
  for (int working = mMessenger ? mPlace.ranks - 1 : 0; working > 0;) {
    const Message message = mMessenger->receive();
    if (message.kind == Message::Kind::WantsFrame) {
      mMessenger->send({message.peer, Message::Kind::Frame, std::to_string(mNextFrame++)});
    } else if (message.kind == Message::Kind::Outcome) {
      mCollect(decodeOutcome(message.text));
    } else {
      working--;
    }
  }
}

// Each rank starts with the frame of its own number, so that none reads ahead while another has nothing to do.
std::optional<size_t> Ranks::nextFrame()
{
  const std::scoped_lock lock(mAsking);
  size_t frame = 0;
  if (!std::exchange(mHasStarted, true)) {
    frame = mPlace.rank;
  } else if (collects()) {
    frame = mNextFrame.fetch_add(mMessenger ? 1 : mPlace.ranks);
  } else {
    mMessenger->send({0, Message::Kind::WantsFrame});
    frame = std::stoull(mMessenger->receive().text);
  }
  return frame < mFrames ? std::optional(frame) : std::nullopt;
}

void Ranks::deliver(Outcome outcome)
{
  outcome.rank = mPlace.rank;
  if (collects()) {
    mCollect(outcome);
  } else {
    mMessenger->send({0, Message::Kind::Outcome, encode(outcome)});
  }
}

} // namespace gputpc::program
