// A plugin that behaves like a GPU's as far as the dispatcher can tell. GPUTPC_MOCK_FAULT names what goes wrong with it.
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>

#include "Backends/Backend.h"

namespace gputpc::gpu {
namespace {

bool hasFault(std::string_view name)
{
  const char* fault = std::getenv("GPUTPC_MOCK_FAULT");
  return fault != nullptr && name == fault;
}

class MockGPU final : public Backend {
 public:
  void* allocate(uint32_t /*arena*/, size_t bytes) override { return allocatePinned(bytes); }
  void release(void* memory, size_t bytes) override { releasePinned(memory, bytes); }
  void* allocatePinned(size_t bytes) override { return std::calloc(bytes, 1); }
  void releasePinned(void* memory, size_t /*bytes*/) override { std::free(memory); }
  void copyToDevice(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void copyToHost(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void fill(void* buffer, uint8_t byte, size_t bytes) override
  {
    queue([=] { std::memset(buffer, byte, bytes); });
  }
  void exclusiveScan(uint32_t* values, uint32_t count) override
  {
    queue([=] { std::exclusive_scan(values, values + count, values, 0U); });
  }
  void launch(const PluginLaunch& /*launch*/) override {}
  uint32_t workers(uint32_t /*kernel*/, PluginGrid /*grid*/) override { return 1; }
  void synchronize() override
  {
    if (hasFault("sticky")) {
      throw FatalError("an illegal address");
    }
  }

  bool beginRecording() override
  {
    mRecorded.emplace();
    return true;
  }
  void* endRecording() override
  {
    const Graph recorded = *mRecorded;
    mRecorded.reset();
    if (hasFault("spoilt midway") || hasFault("spoilt at the end")) {
      throw std::runtime_error("the capture is spoilt");
    }
    return new Graph(recorded);
  }
  void replay(void* graph) override
  {
    for (const auto& step : *static_cast<Graph*>(graph)) {
      step();
    }
  }
  void releaseGraph(void* graph) override { delete static_cast<Graph*>(graph); }

 private:
  using Graph = std::vector<std::function<void()>>;

  void queue(const std::function<void()>& step)
  {
    if (!mRecorded) {
      step();
    } else if (hasFault("spoilt midway") && !mRecorded->empty()) {
      throw std::runtime_error("the capture is spoilt");
    } else {
      mRecorded->push_back(step);
    }
  }

  std::optional<Graph> mRecorded;
};

} // namespace

std::vector<PluginDevice> listDevices()
{
  std::vector<PluginDevice> devices{{0, 0, 1 << 30, true, false, "old card", "no code for it"}};
  if (!hasFault("only the old card")) {
    devices.push_back({0, 1, 1 << 30, true, false, "new card", ""});
  }
  return devices;
}

std::unique_ptr<Backend> createBackend(const PluginOptions& /*options*/) { return std::make_unique<MockGPU>(); }

bool survivesFork() { return false; }

} // namespace gputpc::gpu
