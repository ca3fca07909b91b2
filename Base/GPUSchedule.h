// The work on one frame, written down before any of it runs: the buffers that the stages declare, and the commands that use them.
// From that follows how long each buffer lives, and whether data flows one way. A breach throws gputpc::Error as it is written down.
//
// The spans that a schedule hands out name its buffers and hold no address yet. GPUScheduleRunner.h gives them memory and runs it.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "Base/GPUReconstruction.h"
#include "Definitions/GPUBins.h"
#include "Definitions/GPUKernelArgs.h"

namespace gputpc::gpu {

// How much room a frame's buffers get.
struct Capacities {
  static constexpr uint32_t kMostEvents = 256;

  uint32_t clusters = 0;
  double headroom = 1;                   // scales the first guesses
  std::map<std::string, uint32_t> known; // replaces the first guess of a growing buffer
  uint32_t events = 1;                   // of a batch

  bool operator==(const Capacities&) const = default;
};

// A number of items that shows only while a frame is processed. Kernels count all of them and store those that fit;
// if some did not, the frame is run again with more room.
struct Growing {
  uint32_t capacity;
  Span<uint32_t> counter;
};

inline LaunchGrid threadPerItem(uint32_t items) { return {items, false}; }
inline LaunchGrid teamPerItem(uint32_t items) { return {std::min(items, UINT32_MAX / kTeamSize) * kTeamSize, false}; }
inline LaunchGrid blockPerItem(uint32_t items) { return {items, true}; }

class Schedule {
 public:
  // Who may read a buffer: its own stage, also the later ones, or also the host after the run.
  enum class Readers { OwnStage, LaterStages, Host };
  static constexpr int32_t kBeforeRun = -1, kNever = INT32_MAX; // in place of a command's index

  static constexpr uint32_t kMostCounters = 64; // for each event

  struct Buffer {
    std::string name;
    size_t bytes;
    Readers readers;
    int32_t stage;
    int32_t firstUse = kNever, lastUse = kBeforeRun; // commands
    bool isUploaded = false;                         // before the run, or by a command
  };
  struct Command {
    enum class Kind { Launch, Fill, Scan, Upload, OnHost, AwaitAside, Deliver, Show } kind;
    int32_t stage = 0;
    std::vector<Span<std::byte>> spans{}; // their sizes count elements of the true type
    std::vector<std::byte> args{};        // of a launch, like the next two
    uint32_t kernel = 0;
    LaunchGrid grid{};
    size_t elementBytes = 0;             // of the first span, unless it is a launch
    uint8_t byte = 0;                    // of a fill
    uint32_t perCount = 0;               // of a show: elements per unit of the counter in the second span
    std::span<const std::byte> source{}; // of an upload
    bool isAside = false;
    std::function<std::span<const std::byte>(std::span<const std::byte>)> hostWork{};
  };
  struct Borrowed {
    Span<std::byte> span;
    size_t bytes;
  };
  struct Counter {
    std::string name, meaning; // an omission has a meaning
    uint32_t index, capacity;
  };

  Schedule(const GPUReconstruction& rec, const KernelTable& kernels, Capacities capacities);

  // What follows belongs to this stage. The scratch buffers of the one before are dead from here on.
  void beginStage(std::string name);

  template <class T>
  Span<T> scratch(std::string name, size_t count)
  {
    return declare<T>(std::move(name), count, Readers::OwnStage);
  }
  // Later stages may read it, and none may change it.
  template <class T>
  Span<T> output(std::string name, size_t count)
  {
    return declare<T>(std::move(name), count, Readers::LaterStages);
  }
  // An output that the host fetches.
  template <class T>
  Span<T> result(std::string name, size_t count)
  {
    return declare<T>(std::move(name), count, Readers::Host);
  }
  // The host uploads it before the run.
  template <class T>
  Span<const T> input(std::string name, size_t count)
  {
    const Span<T> span = output<T>(std::move(name), count);
    mBuffers.back().firstUse = kBeforeRun;
    mBuffers.back().isUploaded = true;
    return span;
  }
  // The same, but the host uploads it in parts from several places. It therefore has memory of its own on any device.
  template <class T>
  Span<const T> inputInParts(std::string name, size_t count)
  {
    const Span<const T> span = input<T>(std::move(name), count);
    mBuffers.back().isUploaded = false;
    return span;
  }
  // An input that is uploaded only at this point, or from here on beside the work, up to awaitAside(). The schedule then serves one frame.
  template <class T>
  Span<const T> upload(std::string name, std::span<const T> source, bool isAside = false)
  {
    const Span<T> span = output<T>(std::move(name), source.size());
    mBuffers.back().isUploaded = true;
    add({.kind = Command::Kind::Upload, .spans{untyped(span)}, .source = std::as_bytes(source), .isAside = isAside}, 1);
    return span;
  }
  // An input that the host makes from another buffer at this point, while the device waits. What `work` returns must last for the run.
  template <class T, class From>
  Span<const T> onHost(std::string name, size_t count, Span<const From> from, std::function<std::span<const T>(std::span<const From>)> work)
  {
    const Span<T> span = output<T>(std::move(name), count);
    mBuffers.back().isUploaded = true;
    const auto onBytes = [work, count = from.size](std::span<const std::byte> bytes) {
      return std::as_bytes(work({reinterpret_cast<const From*>(bytes.data()), count}));
    };
    add({.kind = Command::Kind::OnHost, .spans{untyped(from), untyped(span)}, .elementBytes = sizeof(From), .hostWork = onBytes}, 2);
    return span;
  }
  // Makes a result of a buffer, so that it outlasts the run.
  template <class T>
  void keep(Span<T> buffer)
  {
    mBuffers.at(placeOf(untyped(buffer)).buffer).readers = Readers::Host;
  }
  // A result of the run before, from ScheduleRunner::resident(). No buffer of this schedule takes its memory.
  template <class T>
  Span<const T> borrow(Span<const T> resident)
  {
    mBorrowed.push_back({untyped(resident), resident.size * sizeof(T)});
    return resident;
  }
  // Emptied scratch buffers for GPUBins.h. Once the items are enlisted, listBins() sorts them.
  Bins bins(const std::string& name, size_t nBins, size_t nItems);
  Bins binsWithoutItems(const std::string& name, size_t nBins, size_t nItems); // for a kernel that lists something else
  void listBins(const Bins& bins);

  // Counters start as zeros. Any stage may add to them, and the host gets them all.
  Span<uint32_t> counter(uint32_t count = 1);
  Growing growing(const std::string& name, double perCluster) { return growingFrom(name, perCluster * mCapacities.clusters); }
  Growing growingFrom(const std::string& name, double firstGuess);
  // For a stage that makes the clusters: Capacities::clusters grows to what it counts.
  Span<uint32_t> clusterCounter();
  // After a run: makes room for what the counters show. Returns false if all had found room.
  bool grow(Capacities& capacities, std::span<const uint32_t> counters) const;
  // Counts what a bound on the work leaves out, by event. `meaning` is a phrase that follows the number.
  Span<uint32_t> omission(std::string name, std::string meaning);

  template <class Kernel, int iKernel = 0>
  void launch(LaunchGrid grid, const typename Kernel::Args& args)
  {
    addLaunch(idOf(&kKernelTag<Kernel, iKernel>), grid, std::as_bytes(std::span(&args, 1)), writableSpansIn<typename Kernel::Args>());
  }
  // A bound on the threads times the lanes of a launch, to size the scratch memory of each.
  template <class Kernel, int iKernel = 0>
  size_t workers(LaunchGrid grid) const
  {
    return mRec->workersOf(idOf(&kKernelTag<Kernel, iKernel>), grid);
  }
  // The same two for a kernel that is compiled in the forms 0 and 1.
  template <class Kernel>
  void launchForm(int form, LaunchGrid grid, const typename Kernel::Args& args)
  {
    form == 0 ? launch<Kernel, 0>(grid, args) : launch<Kernel, 1>(grid, args);
  }
  template <class Kernel>
  size_t workersOfForm(int form, LaunchGrid grid) const
  {
    return form == 0 ? workers<Kernel, 0>(grid) : workers<Kernel, 1>(grid);
  }
  template <class T>
  Span<T> fill(Span<T> buffer, uint8_t byte)
  {
    add({.kind = Command::Kind::Fill, .spans{untyped(buffer)}, .elementBytes = sizeof(T), .byte = byte}, 1);
    return buffer;
  }
  void exclusiveScan(Span<uint32_t> values) { add({.kind = Command::Kind::Scan, .spans{untyped(values)}}, 1); }
  // Waits for the part of the input that is uploaded beside the work before this.
  void awaitAside() { add({.kind = Command::Kind::AwaitAside}, 0); }
  // The counted elements of a result are final. If the host receives it, it waits here, and they travel beside the work that follows.
  template <class T>
  void deliver(Span<T> result, Span<const uint32_t> counter)
  {
    add({.kind = Command::Kind::Deliver, .spans{untyped(result), untyped(counter)}, .elementBytes = sizeof(T)}, 0);
  }
  // Shows the counted elements to an observer, if there is one. They must be the same bytes on every back end.
  template <class T>
  void show(Span<T> buffer, Span<const uint32_t> counter, uint32_t perCount = 1)
  {
    add({.kind = Command::Kind::Show, .spans{untyped(buffer), untyped(counter)}, .elementBytes = sizeof(T), .perCount = perCount}, 0);
  }

  const Capacities& capacities() const { return mCapacities; }
  const std::vector<std::string>& stages() const { return mStages; }
  const std::vector<Buffer>& buffers() const { return mBuffers; }
  const std::vector<Command>& commands() const { return mCommands; }
  const std::vector<Borrowed>& borrowed() const { return mBorrowed; }
  const std::vector<Counter>& growingCounters() const { return mGrowing; }
  const std::vector<Counter>& omissionCounters() const { return mOmissions; }
  Span<const uint32_t> allCounters() const { return mCounters; }
  static size_t indexOf(Span<const uint32_t> counter) { return placeOf(untyped(counter)).offset / sizeof(uint32_t); }
  // Kernels index with 32 bits, signed.
  bool isIndexable() const { return mIndexable; }

  // Where a span points: a buffer and an offset in bytes. The buffer is -1 for memory that is not the schedule's.
  struct Place {
    int32_t buffer;
    size_t offset;
  };
  static Place placeOf(Span<std::byte> span);
  template <class T>
  static Span<std::byte> untyped(Span<T> span)
  {
    return {reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(span.data)), span.size, span.arena}; // NOLINT(*-const-cast)
  }

 private:
  template <class T>
  Span<T> declare(std::string name, size_t count, Readers readers)
  {
    const Span<std::byte> span = addBuffer(std::move(name), count, sizeof(T), readers);
    return {reinterpret_cast<T*>(span.data), span.size, span.arena};
  }
  Span<std::byte> addBuffer(std::string name, size_t count, size_t elementBytes, Readers readers);
  uint32_t idOf(const void* tag) const;
  void addLaunch(uint32_t kernel, LaunchGrid grid, std::span<const std::byte> args, uint64_t writable);
  // `writable` has a bit for each span.
  void add(Command command, uint64_t writable);
  void use(Buffer& buffer, bool writes);

  const GPUReconstruction* mRec;
  KernelTable mKernels;
  Capacities mCapacities;
  std::vector<std::string> mStages;
  std::vector<Buffer> mBuffers;
  std::vector<Command> mCommands;
  std::vector<Borrowed> mBorrowed;
  Span<uint32_t> mCounters{};
  uint32_t mUsedCounters = 0;
  std::vector<Counter> mGrowing, mOmissions;
  bool mIndexable = true;
};

} // namespace gputpc::gpu
