#include <hip/hip_runtime.h>

#include <iostream> // which rocPRIM 5 uses, but does not include
#include <rocprim/device/device_scan.hpp>

#include "Backends/CUDA/DeviceKernel.h"

gputpc::gpu::ScanStatus gputpc::gpu::queueScan(void* scratch, size_t& scratchBytes, uint32_t* values, int32_t count, void* stream)
{
  const hipError_t status = rocprim::exclusive_scan(scratch, scratchBytes, values, values, 0U, count, rocprim::plus<uint32_t>(),
                                                    static_cast<hipStream_t>(stream));
  return {status, hipGetErrorString(status)};
}
