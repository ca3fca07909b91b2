// What the dispatcher does when a GPU lacks code, has its recording spoilt, or is lost.
#include "Backends/CUDA/Architectures.h"
#include "test/backends/Buffers.h"
#include "test/backends/Processes.h"

namespace gputpc::gpu {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class MockGPU : public testing::Test {
 protected:
  BackendOptions options(BackendType type = BackendType::CUDA, int32_t device = -1)
  {
    return {.type = type, .device = device, .log = [this](const std::string& message) { messages.push_back(message); }};
  }

  std::vector<std::string> messages;

 private:
  ScopedVariable mPath{"GPUTPC_PLUGIN_PATH", GPUTPC_MOCK_PLUGINS};
};

TEST_F(MockGPU, ADeviceWithoutCodeIsListedApartAndPassedOver)
{
  const BackendDescription backend = describeBackend(kernelTable(), BackendType::CUDA);
  ASSERT_EQ(backend.devices.size(), 1);
  ASSERT_EQ(backend.unusableDevices.size(), 1);
  EXPECT_EQ(backend.unusableDevices[0].whyUnusable, "no code for it");
  EXPECT_EQ(GPUReconstruction(kernelTable(), options(BackendType::Auto)).device().name, "new card");
  EXPECT_THAT(messages, testing::IsEmpty());
  EXPECT_THAT([&] { GPUReconstruction(kernelTable(), options(BackendType::CUDA, 0)); }, failsWith("old card", "no code for it"));
}

TEST_F(MockGPU, AutoSaysWhyItTakesTheCPU)
{
  const ScopedVariable fault("GPUTPC_MOCK_FAULT", "only the old card");
  EXPECT_THAT(describeBackend(kernelTable(), BackendType::CUDA).whyUnavailable, HasSubstr("no code for it"));
  if (GPUReconstruction(kernelTable(), options(BackendType::Auto)).device().isGPU) {
    GTEST_SKIP() << "another back end has a real GPU";
  }
  EXPECT_THAT(messages, ElementsAre(AllOf(HasSubstr("AUTO takes the CPU"), HasSubstr("(old card) cannot be used: no code for it"))));
}

TEST_F(MockGPU, SpoiltRecordingsGiveWayToPlainLaunches)
{
  for (const std::string_view fault : {"", "spoilt midway", "spoilt at the end"}) {
    const ScopedVariable variable("GPUTPC_MOCK_FAULT", std::string(fault));
    messages.clear();
    GPUReconstruction rec(kernelTable(), options());
    const auto buffer = upload(rec, 0, {1, 2, 3, 4, 5});
    int32_t calls = 0;
    const auto work = [&] {
      calls++;
      rec.exclusiveScan(buffer);
      rec.fill(buffer.slice(4, 1), 0);
    };
    rec.runReplayable(1, work);
    EXPECT_THAT(download(rec, buffer), ElementsAre(0, 1, 3, 6, 0)) << fault;
    rec.runReplayable(1, work);
    EXPECT_THAT(download(rec, buffer), ElementsAre(0, 0, 1, 4, 0)) << fault;
    EXPECT_EQ(calls, fault.empty() ? 1 : 3) << fault;
    EXPECT_EQ(messages.size(), fault.empty() ? 0 : 1) << fault;
  }
}

TEST_F(MockGPU, AFaultOfTheWorkDoesNotEndRecording)
{
  GPUReconstruction rec(kernelTable(), options());
  EXPECT_THAT([&] { rec.runReplayable(1, [] { throw Error("its own"); }); }, failsWith("its own"));
  int32_t calls = 0;
  rec.runReplayable(2, [&] { calls++; });
  rec.runReplayable(2, [&] { calls++; });
  EXPECT_EQ(calls, 1);
}

TEST_F(MockGPU, AfterAStickyErrorNoWorkIsTaken)
{
  inNewProcess([&] {
    GPUReconstruction rec(kernelTable(), options()), other(kernelTable(), options());
    const auto mustRestart = testing::ThrowsMessage<DeviceLost>(AllOf(HasSubstr("an illegal address"), HasSubstr("must restart")));
    {
      const ScopedVariable fault("GPUTPC_MOCK_FAULT", "sticky");
      EXPECT_THAT([&] { rec.synchronize(); }, mustRestart);
    }
    EXPECT_THAT([&] { rec.resizeArena(0, 4); }, mustRestart);
    EXPECT_THAT([&] { other.synchronize(); }, mustRestart);
    EXPECT_THAT([&] { GPUReconstruction(kernelTable(), options()); }, failsWith("must restart"));
  });
}

TEST(NVIDIAArchitectures, MachineCodeServesItsGenerationUpward)
{
  const auto why = [](int32_t capability) { return whyNoCodeForNVIDIA("75-real,80-real,89-real,90", capability, 13000, 13010); };
  for (const int32_t capability : {75, 80, 86, 89, 90}) {
    EXPECT_EQ(why(capability), "") << capability;
  }
  EXPECT_THAT(why(70), HasSubstr("for sm_70 this build has no code"));
  EXPECT_THAT(why(120), HasSubstr("only PTX, which needs a driver for CUDA 13.1, not 13.0"));
  EXPECT_THAT(whyNoCodeForNVIDIA("89-real", 86, 13000, 13000), HasSubstr("add 86"));
}

TEST(NVIDIAArchitectures, PTXServesLaterGPUsUnderADriverThatIsNewEnough)
{
  EXPECT_EQ(whyNoCodeForNVIDIA("90", 120, 13000, 13000), "");
  EXPECT_NE(whyNoCodeForNVIDIA("90-real", 120, 13000, 13000), "");
  EXPECT_NE(whyNoCodeForNVIDIA("80-virtual", 80, 12020, 12040), "");
  EXPECT_EQ(whyNoCodeForNVIDIA("native", 80, 12020, 12040), "");
}

} // namespace
} // namespace gputpc::gpu
