#include <cub/device/device_scan.cuh>

#include "Backends/CUDA/DeviceKernel.h"

gputpc::gpu::ScanStatus gputpc::gpu::queueScan(void* scratch, size_t& scratchBytes, uint32_t* values, int32_t count, void* stream)
{
  const cudaError_t status = cub::DeviceScan::ExclusiveSum(scratch, scratchBytes, values, values, count, static_cast<cudaStream_t>(stream));
  return {status, cudaGetErrorString(status)};
}
