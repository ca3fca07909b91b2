#include "Base/GPUScheduleRunner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "gputpc/Error.h"

namespace gputpc::gpu {
namespace {

using Kind = Schedule::Command::Kind;

#ifdef GPUTPC_CHECK_BOUNDS
constexpr bool kPoisonsNewBuffers = true;
#else
constexpr bool kPoisonsNewBuffers = false;
#endif

class ProfilerRange {
 public:
  ProfilerRange(GPUReconstruction& rec, const std::string& name) : mRec(rec) { mRec.pushRange(name.c_str()); }
  ~ProfilerRange() { mRec.popRange(); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;

 private:
  GPUReconstruction& mRec;
};

// Waits for the work that is queued.
std::vector<std::byte> copyNow(GPUReconstruction& rec, Span<std::byte> from, size_t bytes)
{
  std::vector<std::byte> copy(bytes);
  rec.copyBytesToHost(copy.data(), from.arena, from.data, bytes);
  rec.synchronize();
  return copy;
}

} // namespace

ScheduleRunner::ScheduleRunner(GPUReconstruction& rec, const Schedule& schedule, const MemoryPlan& plan, uint32_t arena, std::byte* base,
                               uint64_t key)
    : mRec(rec), mSchedule(schedule), mKey(key)
{
  for (const size_t offset : plan.offsets) {
    mStarts.push_back({base + offset, 0, arena});
  }
}

Span<std::byte> ScheduleRunner::placed(Span<std::byte> span) const
{
  const auto [buffer, offset] = Schedule::placeOf(span);
  return buffer < 0 ? span : Span<std::byte>{mStarts[buffer].data + offset, span.size, mStarts[buffer].arena};
}

void ScheduleRunner::uploadBytes(Span<std::byte> to, std::span<const std::byte> from, bool aside)
{
  if (to.size == 0) {
    return;
  }
  if (mRec.sharesHostMemory()) {
    mStarts.at(Schedule::placeOf(to).buffer) = {const_cast<std::byte*>(from.data()), 0, GPUReconstruction::kArenas}; // NOLINT(*-const-cast)
    return;
  }
  to = placed(to);
  mRec.copyBytesToDevice(to.arena, to.data, from.data(), from.size(), aside);
}

void ScheduleRunner::uploadInParts(Span<std::byte> to, std::span<const std::byte> from, const std::vector<size_t>& cuts,
                                   size_t elementBytes)
{
  const auto byteOf = [&](size_t cut) { return cut < cuts.size() ? cuts[cut] * elementBytes : from.size(); };
  uploadBytes(to, from.first(byteOf(0)));
  for (size_t i = 0; i < cuts.size() && to.size > 0 && !mRec.sharesHostMemory(); i++) {
    const Span<std::byte> start = placed(to);
    mWaitingParts.push_back({{start.data + byteOf(i), 0, start.arena}, from.subspan(byteOf(i), byteOf(i + 1) - byteOf(i))});
  }
}

Span<std::byte> ScheduleRunner::placedResult(Span<std::byte> span) const
{
  const Schedule::Buffer& buffer = mSchedule.buffers().at(Schedule::placeOf(span).buffer);
  if (buffer.readers != Schedule::Readers::Host) {
    throw Error(fmt::format("the host reads the buffer \"{}\", which is dead: it is no result", buffer.name));
  }
  return placed(span);
}

void ScheduleRunner::fetchBytes(std::span<std::byte> to, Span<std::byte> from, bool aside)
{
  from = placedResult(from);
  mRec.copyBytesToHost(to.data(), from.arena, from.data, to.size(), aside);
}

void ScheduleRunner::run(const StageObserver& observer)
{
  if (observer || !mReceivers.empty() || std::ranges::count(mSchedule.commands(), Kind::AwaitAside, &Schedule::Command::kind) > 0) {
    runOnce(observer);
  } else {
    mRec.runReplayable(mKey, [&] { runOnce({}); });
  }
}

void ScheduleRunner::runOnce(const StageObserver& observer)
{
  // An observer also sees elements that nothing writes. Poison makes a kernel that relies on such an element fail its index check.
  constexpr uint8_t kPoison = 0x7F;
  std::optional<ProfilerRange> range;
  int32_t stage = -1, index = 0;
  const std::vector<Part> parts = std::exchange(mWaitingParts, {});
  auto startNextPart = [&, next = parts.begin()]() mutable {
    if (next != parts.end()) {
      const auto [to, from] = *next++;
      mRec.copyBytesToDevice(to.arena, to.data, from.data(), from.size(), true);
    }
  };
  startNextPart();
  for (const Schedule::Command& command : mSchedule.commands()) {
    if (command.stage != stage) {
      range.emplace(mRec, mSchedule.stages()[stage = command.stage]);
    }
    if (observer || kPoisonsNewBuffers) {
      markNewBuffers(index++, kPoison);
    }
    if (command.kind == Kind::AwaitAside) {
      mRec.awaitAside();
      startNextPart();
    } else if (command.kind != Kind::Show) {
      execute(command);
    } else if (observer) {
      show(command, observer);
    }
  }
}

void ScheduleRunner::markNewBuffers(int32_t command, uint8_t byte)
{
  for (size_t i = 0; i < mStarts.size(); i++) {
    if (const Schedule::Buffer& buffer = mSchedule.buffers()[i]; buffer.firstUse == command && !buffer.isUploaded) {
      mRec.fillBytes(mStarts[i].arena, mStarts[i].data, byte, buffer.bytes);
    }
  }
}

void ScheduleRunner::execute(const Schedule::Command& command)
{
  if (command.kind == Kind::OnHost) {
    const Span<std::byte> from = placed(command.spans[0]);
    const std::vector<std::byte> copy = copyNow(mRec, from, from.size * command.elementBytes);
    const std::span<const std::byte> made = command.hostWork(copy);
    uploadBytes(command.spans[1], made);
  } else if (command.kind == Kind::Deliver) {
    deliver(command);
  } else if (command.kind == Kind::Upload) {
    uploadBytes(command.spans[0], command.source, command.isAside);
  } else if (command.kind == Kind::Launch) {
    std::vector<std::byte> args = command.args;
    for (size_t i = 0; i < command.spans.size(); i++) {
      const Span<std::byte> span = placed(command.spans[i]);
      std::memcpy(&args[i * sizeof(span)], &span, sizeof(span));
    }
    mRec.launch(command.kernel, command.grid, args.data(), args.size());
  } else if (const Span<std::byte> span = placed(command.spans[0]); command.kind == Kind::Fill) {
    mRec.fillBytes(span.arena, span.data, command.byte, span.size * command.elementBytes);
  } else {
    mRec.exclusiveScan({reinterpret_cast<uint32_t*>(span.data), span.size, span.arena});
  }
}

size_t ScheduleRunner::countedBy(const Schedule::Command& command)
{
  const Span<std::byte> counter = placed(command.spans[1]);
  uint32_t counted = 0;
  mRec.copyBytesToHost(&counted, counter.arena, counter.data, sizeof(counted));
  mRec.synchronize();
  return counted;
}

void ScheduleRunner::deliver(const Schedule::Command& command)
{
  if (const auto found = mReceivers.find(Schedule::placeOf(command.spans[0]).buffer); found != mReceivers.end()) {
    const Span<std::byte> buffer = placed(command.spans[0]);
    const size_t end = std::min<size_t>(countedBy(command), buffer.size) * command.elementBytes;
    const size_t first = std::min(std::exchange(found->second.bytesSoFar, end), end);
    mRec.copyBytesToHost(found->second.memory + first, buffer.arena, buffer.data + first, end - first, true);
  }
}

void ScheduleRunner::show(const Schedule::Command& command, const StageObserver& observer)
{
  const Span<std::byte> buffer = placed(command.spans[0]);
  const std::vector<std::byte> copy =
      copyNow(mRec, buffer, std::min<size_t>(countedBy(command) * command.perCount, buffer.size) * command.elementBytes);
  observer({mSchedule.stages()[command.stage], mSchedule.buffers().at(Schedule::placeOf(command.spans[0]).buffer).name,
            command.elementBytes, copy});
}

} // namespace gputpc::gpu
