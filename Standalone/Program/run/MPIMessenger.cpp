// MPI's own handler ends the job on any error, so no call's status is checked.
#include <mpi.h>

#include <array>
#include <chrono>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "Standalone/Program/run/Messenger.h"

namespace gputpc::program {

namespace {

constexpr std::chrono::microseconds kPollInterval{200};

class MPIMessenger final : public Messenger {
 public:
  MPIMessenger()
  {
    MPI_Comm_rank(MPI_COMM_WORLD, &mPlace.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &mPlace.ranks);
    MPI_Comm node{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &mPlace.rankOnNode);
    MPI_Comm_size(node, &mPlace.ranksOnNode);
    MPI_Comm_free(&node);
  }

  // A rank that fails must not wait for the others. The launcher ends them when it exits.
  ~MPIMessenger() override
  {
    if (std::uncaught_exceptions() == 0) {
      MPI_Finalize();
    }
  }

  RankPlace place() const override { return mPlace; }

  bool agree(uint64_t value) override
  {
    const std::scoped_lock lock(mMutex);
    std::array bits{value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, bits.data(), bits.size(), MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return (bits[0] & bits[1]) == 0;
  }

  void send(const Message& message) override
  {
    const std::scoped_lock lock(mMutex);
    MPI_Send(message.text.data(), static_cast<int>(message.text.size()), MPI_CHAR, message.peer, static_cast<int>(message.kind),
             MPI_COMM_WORLD);
  }

  Message receive() override
  {
    while (true) {
      if (const std::optional<Message> message = poll()) {
        return *message;
      }
      std::this_thread::sleep_for(kPollInterval);
    }
  }

 private:
  std::optional<Message> poll()
  {
    const std::scoped_lock lock(mMutex);
    int arrived = 0, length = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
    if (arrived == 0) {
      return std::nullopt;
    }
    MPI_Get_count(&status, MPI_CHAR, &length);
    Message message{status.MPI_SOURCE, static_cast<Message::Kind>(status.MPI_TAG), std::string(length, '\0')};
    MPI_Recv(message.text.data(), length, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
  }

  RankPlace mPlace;
  std::mutex mMutex;
};

} // namespace

extern "C" __attribute__((visibility("default"))) Messenger* gputpc_open_messenger() // NOLINT(readability-identifier-naming)
{
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  return provided >= MPI_THREAD_SERIALIZED ? new MPIMessenger : nullptr;
}

} // namespace gputpc::program
