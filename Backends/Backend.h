// What a back end implements. PluginTable.cpp turns it into the table of C functions. Failures throw a std::exception.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "Definitions/GPUPluginABI.h"

namespace gputpc::gpu {

// Thrown where the runtime can do no more work in this process. The plugin then refuses every call.
class FatalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One device with one queue of work. Any thread may call it, one at a time. No size is 0.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // These enclose every other call, for runtimes that keep a current device for each thread: leave() restores the host's.
  virtual uintptr_t enter() { return 0; }
  virtual void leave(uintptr_t entered) {}

  // An address on the device, aligned to 256 bytes. The host only adds offsets to it.
  virtual void* allocate(uint32_t arena, size_t bytes) = 0;
  virtual void release(void* memory, size_t bytes) = 0;
  virtual void* allocatePinned(size_t bytes) = 0;
  virtual void releasePinned(void* memory, size_t bytes) = 0;
  virtual void pin(const void* memory, size_t bytes) {}
  virtual void unpin(const void* memory) {}

  // These queue their work in order.
  virtual void copyToDevice(void* to, const void* from, size_t bytes) = 0;
  virtual void copyToHost(void* to, const void* from, size_t bytes) = 0;
  virtual void fill(void* buffer, uint8_t byte, size_t bytes) = 0;
  virtual void exclusiveScan(uint32_t* values, uint32_t count) = 0;
  virtual void launch(const PluginLaunch& launch) = 0;
  virtual void synchronize() = 0;
  // A copy that starts after the work queued so far. Later work need not wait for it, until awaitAside().
  virtual void copyToDeviceAside(void* to, const void* from, size_t bytes) { copyToDevice(to, from, bytes); }
  virtual void awaitAside() {}
  // The same the other way. Only synchronize() waits for it.
  virtual void copyToHostAside(void* to, const void* from, size_t bytes) { copyToHost(to, from, bytes); }
  // Later work waits for what the caller has queued on a stream of its own. Where this succeeds, the host's side of a copy may also
  // be the caller's memory on the device.
  virtual void awaitCallersStream(void* stream) { throw std::runtime_error("this back end cannot use the caller's device memory"); }
  // The ParamNumbers of the GPUParam that later launches and replays name, for a back end that passes them by value.
  virtual void noteParamNumbers(const void* numbers, size_t bytes) {}
  // Threads times lanes in such a launch.
  virtual uint32_t workers(uint32_t kernel, PluginGrid grid) = 0;

  // If this returns true, launches, fills and scans are recorded in a graph, and not run, until endRecording().
  virtual bool beginRecording() { return false; }
  virtual void* endRecording() { return nullptr; }
  virtual void replay(void* graph) {}
  virtual void releaseGraph(void* graph) {}

  virtual void pushRange(const char* name) {}
  virtual void popRange() {}
};

// Holds a back end between enter() and leave().
struct Entered {
  Backend& backend;
  uintptr_t before;

  explicit Entered(Backend& chosen) : backend(chosen), before(chosen.enter()) {}
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;
  ~Entered() { backend.leave(before); }
};

// Each plugin defines these three. Where there is no device, listDevices() throws the reason.
std::vector<PluginDevice> listDevices();
std::unique_ptr<Backend> createBackend(const PluginOptions& options);
// Whether a forked child may go on using the plugin. No GPU's runtime allows that.
bool survivesFork();

// The table of the three, which the plugin exports unless it defines gputpc_plugin() itself.
const PluginTable& ownTable();

template <size_t size>
void setText(char (&field)[size], const std::string& text)
{
  field[text.copy(field, size - 1)] = '\0';
}

} // namespace gputpc::gpu
