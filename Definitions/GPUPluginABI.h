// What passes between the core and a back end's plugin: plain data and C functions, never an exception or a C++ object.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gputpc::gpu {

// Raise it with every change to this file.
inline constexpr uint32_t kPluginABIVersion = 5;
inline constexpr uint32_t kPluginArenas = 4;

struct PluginDevice {
  int32_t platform, device;
  uint64_t memoryBytes;
  bool isGPU;
  bool sharesHostMemory;
  char name[256];
  char whyUnusable[512]; // empty if this build can run on it
};

struct PluginOptions {
  int32_t platform, device; // of one of the listed devices
  int32_t threads;          // 0: the default
  int32_t blockSize;        // 0: each kernel's own
  void (*log)(void* context, const char* message);
  void* logContext;
};

struct PluginGrid {
  uint32_t items;
  bool blockPerItem;
};

// The layout of every Span<T>. A kernel's arguments begin with its spans.
struct PluginSpan {
  uint64_t address;
  uint32_t size, arena;
};

struct PluginLaunch {
  uint32_t kernel;
  PluginGrid grid;
  const void* param; // on the device
  const void* args;
  size_t argsBytes;
};

// Null on success. Else the reason, which lasts until the thread's next call.
using PluginError = const char*;

// One device with one queue of work. Backends/Backend.h describes the calls on it.
struct PluginInstance;

struct PluginTable {
  uint32_t abiVersion; // stays first in all versions
  uint64_t kernelListHash;

  // Null, or why every call fails from now on: the runtime had a fatal error, or this process is a fork of the one that started it.
  PluginError (*whyLost)();
  PluginError (*listDevices)(void (*found)(void* context, const PluginDevice* device), void* context);
  PluginError (*create)(const PluginOptions* options, PluginInstance** instance);
  void (*destroy)(PluginInstance*);

  PluginError (*allocate)(PluginInstance*, void** memory, uint32_t arena, size_t bytes);
  PluginError (*release)(PluginInstance*, void* memory, size_t bytes);
  PluginError (*allocatePinned)(PluginInstance*, void** memory, size_t bytes);
  PluginError (*releasePinned)(PluginInstance*, void* memory, size_t bytes);
  PluginError (*pin)(PluginInstance*, const void* memory, size_t bytes);
  PluginError (*unpin)(PluginInstance*, const void* memory);

  PluginError (*copyToDevice)(PluginInstance*, void* to, const void* from, size_t bytes);
  PluginError (*copyToHost)(PluginInstance*, void* to, const void* from, size_t bytes);
  PluginError (*fill)(PluginInstance*, void* buffer, uint8_t byte, size_t bytes);
  PluginError (*exclusiveScan)(PluginInstance*, uint32_t* values, uint32_t count);
  PluginError (*workers)(PluginInstance*, uint32_t* workers, uint32_t kernel, PluginGrid grid);
  PluginError (*noteParamNumbers)(PluginInstance*, const void* numbers, size_t bytes);
  PluginError (*launch)(PluginInstance*, const PluginLaunch* launch);
  PluginError (*synchronize)(PluginInstance*);
  PluginError (*copyToDeviceAside)(PluginInstance*, void* to, const void* from, size_t bytes);
  PluginError (*awaitAside)(PluginInstance*);
  PluginError (*copyToHostAside)(PluginInstance*, void* to, const void* from, size_t bytes);
  PluginError (*awaitCallersStream)(PluginInstance*, void* stream);

  PluginError (*beginRecording)(PluginInstance*, bool* recording);
  PluginError (*endRecording)(PluginInstance*, void** graph);
  PluginError (*replay)(PluginInstance*, void* graph);
  PluginError (*releaseGraph)(PluginInstance*, void* graph);

  PluginError (*pushRange)(PluginInstance*, const char* name);
  PluginError (*popRange)(PluginInstance*);
};

} // namespace gputpc::gpu

// A plugin's only export.
extern "C" __attribute__((visibility("default"))) const gputpc::gpu::PluginTable* gputpc_plugin();
