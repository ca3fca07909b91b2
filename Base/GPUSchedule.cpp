#include "Base/GPUSchedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "gputpc/Error.h"

namespace gputpc::gpu {
namespace {

// A declared span has its buffer's number in place of an arena, and an offset from this address in place of a pointer.
constexpr uint32_t kFirstBuffer = GPUReconstruction::kArenas + 1;
constexpr uintptr_t kOrigin = 4096;

constexpr const char* kClusters = "clusters";

} // namespace

Schedule::Schedule(const GPUReconstruction& rec, const KernelTable& kernels, Capacities capacities)
    : mRec(&rec), mKernels(kernels), mCapacities(std::move(capacities)), mStages{"start"}
{
  mCounters = fill(result<uint32_t>("counters", size_t{kMostCounters} * mCapacities.events), 0);
}

void Schedule::beginStage(std::string name) { mStages.push_back(std::move(name)); }

Span<std::byte> Schedule::addBuffer(std::string name, size_t count, size_t elementBytes, Readers readers)
{
  mIndexable = mIndexable && count <= INT32_MAX;
  mBuffers.push_back({std::move(name), count * elementBytes, readers, static_cast<int32_t>(mStages.size() - 1)});
  return {reinterpret_cast<std::byte*>(kOrigin), static_cast<uint32_t>(count), // NOLINT(performance-no-int-to-ptr)
          static_cast<uint32_t>(kFirstBuffer + mBuffers.size() - 1)};
}

Schedule::Place Schedule::placeOf(Span<std::byte> span)
{
  if (span.arena < kFirstBuffer) {
    return {-1, 0};
  }
  return {static_cast<int32_t>(span.arena - kFirstBuffer), reinterpret_cast<uintptr_t>(span.data) - kOrigin};
}

Bins Schedule::binsWithoutItems(const std::string& name, size_t nBins, size_t nItems)
{
  return {fill(scratch<uint32_t>(name + " starts", nBins + 1), 0), fill(scratch<BinPlace>(name + " places", nItems), 0xFF), {}};
}

Bins Schedule::bins(const std::string& name, size_t nBins, size_t nItems)
{
  Bins made = binsWithoutItems(name, nBins, nItems);
  made.items = scratch<int32_t>(name, nItems);
  return made;
}

void Schedule::listBins(const Bins& bins)
{
  exclusiveScan(bins.starts);
  launch<GPUBinsKernel>(threadPerItem(bins.places.size), bins);
}

Span<uint32_t> Schedule::counter(uint32_t count)
{
  if (mUsedCounters + count > mCounters.size) {
    throw Error(fmt::format("stage {} asks for more than {} counters", mStages.back(), kMostCounters));
  }
  return mCounters.slice(std::exchange(mUsedCounters, mUsedCounters + count), count);
}

Growing Schedule::growingFrom(const std::string& name, double firstGuess)
{
  constexpr double kFewest = 256; // a small event strays far from the mean
  const auto known = mCapacities.known.find(name);
  const double guess = std::min<double>(mCapacities.headroom * std::max(firstGuess, kFewest), INT32_MAX);
  const uint32_t capacity = known != mCapacities.known.end() ? known->second : static_cast<uint32_t>(guess);
  mGrowing.push_back({name, {}, mUsedCounters, capacity});
  return {capacity, counter()};
}

Span<uint32_t> Schedule::clusterCounter()
{
  mGrowing.push_back({kClusters, {}, mUsedCounters, mCapacities.clusters});
  return counter();
}

bool Schedule::grow(Capacities& capacities, std::span<const uint32_t> counters) const
{
  bool grown = false;
  for (const Counter& growing : mGrowing) {
    if (const uint64_t need = counters[growing.index]; need > growing.capacity) {
      (growing.name == kClusters ? capacities.clusters : capacities.known[growing.name]) =
          static_cast<uint32_t>(std::min<uint64_t>(need + need / 16, UINT32_MAX));
      grown = true;
    }
  }
  return grown;
}

Span<uint32_t> Schedule::omission(std::string name, std::string meaning)
{
  mOmissions.push_back({std::move(name), std::move(meaning), mUsedCounters, 0});
  return counter(mCapacities.events);
}

uint32_t Schedule::idOf(const void* tag) const
{
  const auto found = std::ranges::find(mKernels.kernels, tag, &KernelDescription::tag);
  if (found == mKernels.kernels.end()) {
    throw Error(fmt::format("stage {} launches a kernel that is not in the kernel list", mStages.back()));
  }
  return static_cast<uint32_t>(found - mKernels.kernels.begin());
}

void Schedule::addLaunch(uint32_t kernel, LaunchGrid grid, std::span<const std::byte> args, uint64_t writable)
{
  Command command{.kind = Command::Kind::Launch, .args{args.begin(), args.end()}, .kernel = kernel, .grid = grid};
  command.spans.resize(mKernels.kernels[kernel].nSpans);
  std::memcpy(command.spans.data(), args.data(), command.spans.size() * sizeof(Span<std::byte>));
  add(std::move(command), writable);
}

void Schedule::add(Command command, uint64_t writable)
{
  command.stage = static_cast<int32_t>(mStages.size() - 1);
  for (size_t i = 0; i < command.spans.size(); i++) {
    if (const int32_t buffer = placeOf(command.spans[i]).buffer; buffer >= 0 && command.spans[i].size > 0) {
      use(mBuffers[buffer], (writable >> i & 1) != 0);
    }
  }
  mCommands.push_back(std::move(command));
}

void Schedule::use(Buffer& buffer, bool writes)
{
  const auto breach = [&](std::string_view deed, std::string_view reason) {
    return Error(
        fmt::format("stage {} {} the buffer \"{}\" of stage {}, {}", mStages.back(), deed, buffer.name, mStages[buffer.stage], reason));
  };
  const bool isOwn = buffer.stage + 1U == mStages.size(), isCounters = &buffer == mBuffers.data();
  if (!isOwn && buffer.readers == Readers::OwnStage) {
    throw breach("uses", "which is dead: it was scratch memory");
  }
  if (writes && !isOwn && !isCounters) {
    throw breach("may change", "but can only read it");
  }
  if (!writes && buffer.firstUse == kNever) {
    throw breach("reads", "which nothing has written yet");
  }
  const auto now = static_cast<int32_t>(mCommands.size());
  buffer.firstUse = std::min(buffer.firstUse, now);
  buffer.lastUse = buffer.readers == Readers::Host ? kNever : now;
}

} // namespace gputpc::gpu
