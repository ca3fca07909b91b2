// All that the program needs from MPI. It is implemented in a module, which is loaded only under mpirun.
#pragma once

#include <cstdint>
#include <string>

namespace gputpc::program {

struct RankPlace {
  int rank = 0, ranks = 1;
  int rankOnNode = 0, ranksOnNode = 1;
};

struct Message {
  enum class Kind { WantsFrame, Frame, Outcome, Finished };

  int peer; // the rank that it goes to, or came from
  Kind kind;
  std::string text{};
};

// Any thread may use it.
class Messenger {
 public:
  virtual ~Messenger() = default;

  virtual RankPlace place() const = 0;
  // Waits for all ranks. True if they all gave the same value.
  virtual bool agree(uint64_t value) = 0;
  virtual void send(const Message& message) = 0;
  // Waits without keeping a core busy.
  virtual Message receive() = 0;
};

// The module's one export. Null if this MPI cannot serve several threads in turn.
using OpenMessenger = Messenger* (*)();
inline constexpr const char* kOpenMessenger = "gputpc_open_messenger";

} // namespace gputpc::program
