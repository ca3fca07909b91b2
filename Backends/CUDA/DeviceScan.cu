#include <cub/device/device_scan.cuh>

#include "Backends/CUDA/DeviceKernel.h"

int gputpc::gpu::queueScan(void* scratch, size_t& scratchBytes, uint32_t* values, int32_t count, void* stream)
{
  return cub::DeviceScan::ExclusiveSum(scratch, scratchBytes, values, values, count, static_cast<cudaStream_t>(stream));
}
