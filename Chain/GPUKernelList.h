// Every kernel, once: GPUTPC_KERNEL(name, class, iKernel). Ids, entry points and timers come from this list.
