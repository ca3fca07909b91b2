// Recorded launches, ready to be replayed. Those that take the parameters' numbers by value get the present ones before each replay.
#pragma once

#include <array>
#include <memory>
#include <type_traits>
#include <vector>

#include "Backends/CUDA/Status.h"

namespace gputpc::gpu {

class RecordedGraph {
 public:
  using Numbers = std::vector<std::byte>; // ParamNumbers

  // It owns `recorded`. takesNumbers(function) tells which kernels do.
  template <class TakesNumbers>
  RecordedGraph(GPU_API(Graph_t) recorded, Numbers numbers, const TakesNumbers& takesNumbers)
      : mRecorded(recorded), mNumbers(std::move(numbers))
  {
    size_t count = 0;
    check(GPU_API(GraphGetNodes)(recorded, nullptr, &count));
    mNodes.resize(count);
    if (count > 0) {
      check(GPU_API(GraphGetNodes)(recorded, mNodes.data(), &count));
    }
    std::erase_if(mNodes, [&](Node node) {
      GPU_API(GraphNodeType) type{};
      check(GPU_API(GraphNodeGetType)(node, &type));
      return type != GPU_API(GraphNodeTypeKernel) || !takesNumbers(launchOf(node).func);
    });
    GPU_API(GraphExec_t) ready = nullptr;
    check(GPU_API(GraphInstantiateWithFlags)(&ready, recorded, 0));
    mReady.reset(ready);
  }

  void launch(GPU_API(Stream_t) stream, Numbers& numbers)
  {
    if (numbers != mNumbers) {
      mNumbers.clear(); // in case an update fails
      for (const Node node : mNodes) {
        GPU_API(KernelNodeParams) launch = launchOf(node);
        std::array<void*, 3> arguments{launch.kernelParams[0], launch.kernelParams[1], numbers.data()};
        launch.kernelParams = arguments.data();
        check(GPU_API(GraphExecKernelNodeSetParams)(mReady.get(), node, &launch));
      }
      mNumbers = numbers;
    }
    check(GPU_API(GraphLaunch)(mReady.get(), stream));
  }

 private:
  using Node = GPU_API(GraphNode_t);
  struct Destroy {
    void operator()(GPU_API(Graph_t) graph) const { static_cast<void>(GPU_API(GraphDestroy)(graph)); }
    void operator()(GPU_API(GraphExec_t) graph) const { static_cast<void>(GPU_API(GraphExecDestroy)(graph)); }
  };

  static GPU_API(KernelNodeParams) launchOf(Node node)
  {
    GPU_API(KernelNodeParams) launch{};
    check(GPU_API(GraphKernelNodeGetParams)(node, &launch));
    return launch;
  }

  std::unique_ptr<std::remove_pointer_t<GPU_API(Graph_t)>, Destroy> mRecorded;
  std::unique_ptr<std::remove_pointer_t<GPU_API(GraphExec_t)>, Destroy> mReady;
  std::vector<Node> mNodes; // that take the numbers
  Numbers mNumbers;
};

} // namespace gputpc::gpu
