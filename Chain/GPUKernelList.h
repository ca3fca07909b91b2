// Every kernel, once: GPUTPC_KERNEL(name, class, iKernel). Ids, entry points and timers come from this list.
GPUTPC_KERNEL(scanSumStretches, GPUScanKernel, GPUScanKernel::kSumStretches)
GPUTPC_KERNEL(scanStretches, GPUScanKernel, GPUScanKernel::kScanStretches)
