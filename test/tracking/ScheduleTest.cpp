// A schedule lets data flow only one way, and the planner shares memory only between buffers that do not live together.
#include <gmock/gmock.h>

#include "Base/GPUScheduleRunner.h"
#include "Chain/GPUKernelTable.h"
#include "Chain/GPUStages.h"
#include "Standalone/Simulation/Random.h"
#include "gputpc/Error.h"
#include "test/tracking/MadeUp.h"

namespace gputpc::test {
namespace {

using gpu::Schedule, gpu::Span;

struct SixteenBytes {
  uint64_t address;
  uint32_t size, arena;
};
struct SpanAndValues {
  Span<float> span;
  SixteenBytes values;
};
struct SpanAndArray {
  Span<float> span;
  float values[4];
};
struct NestedSpans {
  Span<const int32_t> read;
  gpu::Bins threeWritten;
  gpu::Maps sevenRead;
  Span<float> written;
  SixteenBytes values;
};

TEST(KernelArgs, SpansAreToldByTheirTypeAndNotByTheirSize)
{
  static_assert(sizeof(SixteenBytes) == sizeof(Span<float>));
  EXPECT_EQ(gpu::kSpansIn<SixteenBytes>, 0U);
  EXPECT_EQ(gpu::kSpansIn<SpanAndValues>, 1U);
  EXPECT_EQ(gpu::kSpansIn<SpanAndArray>, 1U);
  EXPECT_EQ(gpu::kSpansIn<NestedSpans>, 12U);
  EXPECT_EQ(gpu::writableSpansIn<NestedSpans>(), 0b1000'0000'1110U);
}

// A kernel that is only written down.
struct CopyKernel : gpu::GPUKernelTemplate {
  struct Args {
    Span<const uint32_t> from;
    Span<uint32_t> to;
  };
};

constexpr std::array kOnlyCopy{
    gpu::KernelDescription{"copy", gpu::RecoStep::Utility, sizeof(CopyKernel::Args), 2, &gpu::kKernelTag<CopyKernel, 0>}};

class Schedules : public testing::Test {
 protected:
  Schedules() { mSchedule.beginStage("first"); }

  void copy(Span<const uint32_t> from, Span<uint32_t> to) { mSchedule.launch<CopyKernel>(gpu::threadPerItem(1), {from, to}); }
  Span<uint32_t> fresh() { return mSchedule.scratch<uint32_t>("fresh", 10); }
  static auto throws(const char* words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); }

  gpu::GPUReconstruction mRec{gpu::kernelTable(), {.type = gpu::BackendType::CPU, .threads = 1, .log = {}}};
  Schedule mSchedule{mRec, {kOnlyCopy, 0}, {}};
};

TEST_F(Schedules, CatchAReadOfADeadBuffer)
{
  const auto notes = mSchedule.fill(mSchedule.scratch<uint32_t>("notes", 10), 0);
  copy(notes, fresh());
  mSchedule.beginStage("second");
  EXPECT_THAT([&] { copy(notes, fresh()); }, throws("stage second uses the buffer \"notes\" of stage first, which is dead"));
  EXPECT_THAT([&] { copy(notes.slice(3, 2), fresh()); }, throws("dead"));
  EXPECT_THAT([&] { mSchedule.show(notes, mSchedule.counter()); }, throws("dead"));
}

TEST_F(Schedules, CatchAChangeOfAnEarlierStagesOutput)
{
  const auto hits = mSchedule.fill(mSchedule.output<uint32_t>("hits", 10), 0);
  const auto counter = mSchedule.counter();
  mSchedule.beginStage("second");
  copy(hits, counter); // any stage may count
  EXPECT_THAT([&] { copy(counter, hits); }, throws("stage second may change the buffer \"hits\" of stage first"));
  EXPECT_THAT([&] { mSchedule.fill(hits, 0); }, throws("may change"));
  EXPECT_THAT([&] { mSchedule.exclusiveScan(hits); }, throws("may change"));
}

TEST_F(Schedules, CatchAReadBeforeAnyWrite)
{
  const auto hits = mSchedule.output<uint32_t>("hits", 10);
  EXPECT_THAT([&] { copy(hits, fresh()); }, throws("reads the buffer \"hits\" of stage first, which nothing has written yet"));
  copy(mSchedule.input<uint32_t>("clusters", 10), hits);
  EXPECT_NO_THROW(copy(hits, fresh()));
}

TEST_F(Schedules, CatchAKernelThatIsNotListed)
{
  EXPECT_THAT([&] { mSchedule.launch<gpu::GPUBinsKernel>(gpu::threadPerItem(1), {}); }, throws("not in the kernel list"));
}

TEST_F(Schedules, LetTheHostFetchOnlyResultsWhichOutliveAllElse)
{
  const auto result = mSchedule.fill(mSchedule.result<uint8_t>("tracks", 4), 1);
  const auto output = mSchedule.fill(mSchedule.output<uint8_t>("hits", 4), 2);
  mSchedule.beginStage("second");
  mSchedule.fill(mSchedule.scratch<uint8_t>("notes", 10'000), 3);

  const gpu::MemoryPlan plan(mSchedule.buffers(), true);
  gpu::ScheduleRunner runner(mRec, mSchedule, plan, 0, mRec.resizeArena(0, plan.bytes), 1);
  runner.runOnce({});
  std::array<uint8_t, 4> fetched{};
  runner.fetch<uint8_t>(fetched, result);
  mRec.synchronize();
  EXPECT_THAT(fetched, testing::Each(1));
  EXPECT_THAT([&] { runner.fetch<uint8_t>(fetched, output); }, throws("the host reads the buffer \"hits\", which is dead"));
}

TEST_F(Schedules, KeepABufferFromItsFirstUseToItsLast)
{
  const auto input = mSchedule.input<uint32_t>("input", 10);
  const auto early = fresh(), output = mSchedule.output<uint32_t>("output", 10);
  copy(input, early);
  copy(early, output);
  mSchedule.beginStage("second");
  const auto late = fresh();
  copy(output, late);
  copy(late, mSchedule.result<uint32_t>("result", 10));

  // The first buffer holds the counters, and the first command clears them.
  std::vector<std::pair<int32_t, int32_t>> lives;
  for (const Schedule::Buffer& buffer : std::span(mSchedule.buffers()).subspan(1)) {
    lives.emplace_back(buffer.firstUse, buffer.lastUse);
  }
  using testing::ElementsAre, testing::Pair;
  EXPECT_THAT(lives, ElementsAre(Pair(Schedule::kBeforeRun, 1), Pair(1, 2), Pair(2, 3), Pair(3, 4), Pair(4, Schedule::kNever)));
}

// Returns the plan's size over the most bytes that are alive at once, which no plan can beat.
double expectSoundPlan(const std::vector<Schedule::Buffer>& buffers)
{
  const gpu::MemoryPlan plan(buffers, false);
  size_t mostAlive = 0;
  for (size_t i = 0; i < buffers.size(); i++) {
    const int32_t birth = buffers[i].firstUse;
    const size_t end = plan.offsets[i] + buffers[i].bytes;
    size_t alive = 0;
    for (size_t other = 0; other < buffers.size() && birth != Schedule::kNever; other++) {
      if (buffers[other].firstUse <= birth && birth <= buffers[other].lastUse) {
        alive += buffers[other].bytes;
        const bool apart = end <= plan.offsets[other] || plan.offsets[other] + buffers[other].bytes <= plan.offsets[i];
        EXPECT_TRUE(other == i ? end <= plan.bytes : apart) << buffers[i].name << " and " << buffers[other].name;
      }
    }
    EXPECT_EQ(plan.offsets[i] % 256, 0U);
    mostAlive = std::max(mostAlive, alive);
  }
  return static_cast<double>(plan.bytes) / static_cast<double>(mostAlive);
}

TEST(MemoryPlanner, SharesMemoryJustBetweenBuffersThatDoNotLiveTogether)
{
  simulation::Random random(1, 0);
  for (int trial = 0; trial < 100; trial++) {
    std::vector<Schedule::Buffer> buffers;
    for (int i = 0; i < 40; i++) {
      const int first = random.integer(Schedule::kBeforeRun, 30),
                last = random.chance(0.05) ? Schedule::kNever : first + random.integer(0, 6);
      buffers.push_back({std::to_string(i), static_cast<size_t>(random.logUniform(100, 1e6)), Schedule::Readers::OwnStage, 0, first, last});
    }
    EXPECT_LT(expectSoundPlan(buffers), 1.4);
  }
}

TEST_F(Schedules, OfTheChainGetASoundAndTightPlan)
{
  const gpu::GPUSettings settings;
  const gpu::GPUParam param = toyParam();
  const gpu::Stages stages{mRec, settings, param.detector, {}};
  for (const auto& [native, sideAfterSide] : {std::pair{true, false}, {true, true}, {false, false}}) {
    const gpu::FrameShape shape{
        {.clusters = 10'000'000, .known{}}, native, sideAfterSide ? std::array{4'000'000U, 6'000'000U} : std::array{0U, 0U}};
    EXPECT_LT(expectSoundPlan(stages.scheduleTracking(shape).schedule.buffers()), 1.15);
  }
}

} // namespace
} // namespace gputpc::test
