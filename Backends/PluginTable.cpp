// The table that every plugin exports: C functions that call its Backend and turn exceptions into messages.
#include <atomic>
#include <exception>

#include "Backends/Backend.h"
#include "Backends/Forks.h"
#include "Chain/GPUKernelIds.h"

namespace gputpc::gpu {

struct PluginInstance {
  std::unique_ptr<Backend> backend;
};

namespace {

std::atomic<const std::string*> fatalMessage{nullptr}; // set once, and never freed

PluginError whyLost()
{
  if (forksSinceLoading() > 0 && !survivesFork()) {
    return "this process was forked after the back end had started, which its runtime does not survive; "
           "fork before the first use of gputpc, start the child as a new program (Python's \"spawn\"), or take the CPU";
  }
  const std::string* message = fatalMessage;
  return message != nullptr ? message->c_str() : nullptr;
}

PluginError giveUp(const FatalError& error)
{
  static const std::string* const kFirst =
      new std::string(std::string("the GPU had a fatal error (") + error.what() + "); the process must restart to use it again");
  fatalMessage = kFirst;
  return kFirst->c_str();
}

template <class Work>
PluginError guarded(const Work& work) noexcept
{
  thread_local std::string message;
  if (const PluginError lost = whyLost()) {
    return lost;
  }
  try {
    work();
    return nullptr;
  } catch (const FatalError& error) {
    return giveUp(error);
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

template <auto method, class... Args>
PluginError call(PluginInstance* instance, Args... args)
{
  return guarded([&] { (Entered(*instance->backend).backend.*method)(args...); });
}

template <auto method, class Result, class... Args>
PluginError ask(PluginInstance* instance, Result* result, Args... args)
{
  return guarded([&] { *result = (Entered(*instance->backend).backend.*method)(args...); });
}

PluginError reportDevices(void (*found)(void*, const PluginDevice*), void* context)
{
  return guarded([&] {
    for (const PluginDevice& device : listDevices()) {
      found(context, &device);
    }
  });
}

PluginError create(const PluginOptions* options, PluginInstance** instance)
{
  return guarded([&] { *instance = new PluginInstance{createBackend(*options)}; });
}

void destroy(PluginInstance* instance)
{
  call<&Backend::synchronize>(instance);
  if (whyLost() == nullptr) { // a lost runtime is not entered again, as it may hang
    delete instance;
  }
}

PluginError launch(PluginInstance* instance, const PluginLaunch* launch) { return call<&Backend::launch>(instance, *launch); }

constexpr PluginTable kTable{
    .abiVersion = kPluginABIVersion,
    .kernelListHash = kKernelListHash,
    .whyLost = whyLost,
    .listDevices = reportDevices,
    .create = create,
    .destroy = destroy,
    .allocate = ask<&Backend::allocate>,
    .release = call<&Backend::release>,
    .allocatePinned = ask<&Backend::allocatePinned>,
    .releasePinned = call<&Backend::releasePinned>,
    .pin = call<&Backend::pin>,
    .unpin = call<&Backend::unpin>,
    .copyToDevice = call<&Backend::copyToDevice>,
    .copyToHost = call<&Backend::copyToHost>,
    .fill = call<&Backend::fill>,
    .exclusiveScan = call<&Backend::exclusiveScan>,
    .workers = ask<&Backend::workers>,
    .noteParamNumbers = call<&Backend::noteParamNumbers>,
    .launch = launch,
    .synchronize = call<&Backend::synchronize>,
    .copyToDeviceAside = call<&Backend::copyToDeviceAside>,
    .awaitAside = call<&Backend::awaitAside>,
    .copyToHostAside = call<&Backend::copyToHostAside>,
    .awaitCallersStream = call<&Backend::awaitCallersStream>,
    .beginRecording = ask<&Backend::beginRecording>,
    .endRecording = ask<&Backend::endRecording>,
    .replay = call<&Backend::replay>,
    .releaseGraph = call<&Backend::releaseGraph>,
    .pushRange = call<&Backend::pushRange>,
    .popRange = call<&Backend::popRange>,
};

} // namespace

const PluginTable& ownTable() { return kTable; }

} // namespace gputpc::gpu

__attribute__((weak)) const gputpc::gpu::PluginTable* gputpc_plugin() { return &gputpc::gpu::ownTable(); }
