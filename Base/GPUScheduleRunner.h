// Runs a schedule whose buffers have their places in an arena.
#pragma once

#include "Base/GPUMemoryPlan.h"

namespace gputpc::gpu {

// A stage's buffer, copied to the host. Its bytes are the same on every back end.
struct StageBuffer {
  std::string_view stage, name;
  size_t elementBytes;
  std::span<const std::byte> bytes;
};
using StageObserver = std::function<void(const StageBuffer&)>;

class ScheduleRunner {
 public:
  // `base` is that of `arena`, which has room for the plan. `key` tells this runner's graph from those of earlier ones.
  ScheduleRunner(GPUReconstruction& rec, const Schedule& schedule, const MemoryPlan& plan, uint32_t arena, std::byte* base, uint64_t key);

  // Queues the upload of an input. A device that shares the host's memory reads it where it is.
  // Each of the `cuts` begins a part that travels beside the work, up to an awaitAside() of the schedule. There the next part starts.
  template <class T>
  void upload(Span<const T> to, std::span<const T> from, const std::vector<size_t>& cuts = {})
  {
    uploadInParts(Schedule::untyped(to), std::as_bytes(from), cuts, sizeof(T));
  }
  // For Schedule::inputInParts(), from its element `first` on.
  template <class T>
  void uploadPart(Span<const T> to, size_t first, std::span<const T> from)
  {
    if (!from.empty()) {
      const Span<std::byte> span = placed(Schedule::untyped(to));
      mRec.copyBytesToDevice(span.arena, span.data + first * sizeof(T), from.data(), from.size_bytes());
    }
  }

  // Before the run: where the parts of a result go that the schedule delivers. It has room for the whole buffer.
  template <class T>
  void receive(std::span<T> to, Span<const T> from)
  {
    mReceivers[Schedule::placeOf(Schedule::untyped(from)).buffer] = {reinterpret_cast<std::byte*>(to.data()), 0};
  }

  // Queues the commands, as a graph where that is possible. An observer slows them down.
  void run(const StageObserver& observer);
  // The same without a graph, which would not pay.
  void runOnce(const StageObserver& observer);

  // Queues a copy of a result's first elements. Any other buffer is dead by now, and throws Error.
  template <class T>
  void fetch(std::span<T> to, Span<const T> from, bool aside = false)
  {
    fetchBytes(std::as_writable_bytes(to), Schedule::untyped(from), aside);
  }
  // Where they lie on the device, until the next schedule runs that does not borrow them.
  template <class T>
  Span<const T> resident(Span<const T> result, uint32_t count) const
  {
    const Span<std::byte> span = placedResult(Schedule::untyped(result));
    return {reinterpret_cast<const T*>(span.data), count, span.arena};
  }

 private:
  struct Receiver {
    std::byte* memory;
    size_t bytesSoFar;
  };
  struct Part {
    Span<std::byte> to;
    std::span<const std::byte> from;
  };

  Span<std::byte> placed(Span<std::byte> span) const;
  void uploadBytes(Span<std::byte> to, std::span<const std::byte> from, bool aside = false);
  void uploadInParts(Span<std::byte> to, std::span<const std::byte> from, const std::vector<size_t>& cuts, size_t elementBytes);
  void fetchBytes(std::span<std::byte> to, Span<std::byte> from, bool aside);
  Span<std::byte> placedResult(Span<std::byte> span) const;
  void markNewBuffers(int32_t command, uint8_t byte);
  void execute(const Schedule::Command& command);
  size_t countedBy(const Schedule::Command& command);
  void deliver(const Schedule::Command& command);
  void show(const Schedule::Command& command, const StageObserver& observer);

  GPUReconstruction& mRec;
  const Schedule& mSchedule;
  std::vector<Span<std::byte>> mStarts;   // by buffer
  std::map<int32_t, Receiver> mReceivers; // likewise
  std::vector<Part> mWaitingParts;        // for the next run
  uint64_t mKey;
};

} // namespace gputpc::gpu
