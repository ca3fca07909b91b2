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

  // Queues the upload of an input. The elements from `asideFrom` on travel beside the work, up to the schedule's awaitAside().
  // A device that shares the host's memory reads them where they are.
  template <class T>
  void upload(Span<const T> to, std::span<const T> from, size_t asideFrom = SIZE_MAX)
  {
    uploadBytes(Schedule::untyped(to), std::as_bytes(from), std::min(asideFrom, from.size()) * sizeof(T));
  }

  // Queues the commands, as a graph where that is possible. An observer slows them down.
  void run(const StageObserver& observer);
  // The same without a graph, which would not pay.
  void runOnce(const StageObserver& observer);

  // Queues a copy of a result's first elements. Any other buffer is dead by now, and throws Error.
  template <class T>
  void fetch(std::span<T> to, Span<const T> from)
  {
    fetchBytes(std::as_writable_bytes(to), Schedule::untyped(from));
  }

 private:
  Span<std::byte> placed(Span<std::byte> span) const;
  void uploadBytes(Span<std::byte> to, std::span<const std::byte> from, size_t asideFrom);
  void fetchBytes(std::span<std::byte> to, Span<std::byte> from);
  void markNewBuffers(int32_t command, uint8_t byte);
  void execute(const Schedule::Command& command);
  void show(const Schedule::Command& command, const StageObserver& observer);

  GPUReconstruction& mRec;
  const Schedule& mSchedule;
  std::vector<Span<std::byte>> mStarts; // by buffer
  uint64_t mKey;
};

} // namespace gputpc::gpu
