// The events of a batch lie one after the other in time, so that one launch tracks them all. Each has a window of ticks:
//
//   |   [ - - T # # # - - ]   |   [ - - T # # # - - ]   |      T its trigger, # its drift time, [ ] where its clusters may lie
//   0                       2^bits
//
// No search reaches from one window into the next, so an event gives the same bytes as alone. A lone frame is one window of all ticks.
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Detector/GPUParam.h"

namespace gputpc::gpu {

GPUdi() int32_t eventAt(Param param, int32_t tick) { return (tick & param.frame.windows.mask) >> param.frame.windows.bits; }

template <class I>
GPUdi() auto inOneEvent(Param param, I tick, I otherTick)
{
  return ((tick ^ otherTick) & param.frame.windows.mask) == 0;
}

// The tick that counts as 0 in the event around `tick`.
template <class I>
GPUdi() I triggerOf(Param param, I tick)
{
  return (tick & param.frame.windows.mask) + param.frame.windows.trigger;
}

// For a tick that counts from its event's trigger.
GPUdi() bool fitsInWindow(Param param, int32_t tick)
{
  const int32_t length = 1 << param.frame.windows.bits;
  return param.frame.windows.mask == 0 || (tick >= -length / 4 && tick < length / 2);
}
template <class I>
GPUdi() I tickInBatch(Param param, I event, I tick)
{
  return (event << param.frame.windows.bits) + param.frame.windows.trigger + tick;
}

// Counts a case for the event around `tick`.
GPUdi() void countOmission(Param param, Span<uint32_t> byEvent, int32_t tick) { fetchAdd(byEvent[eventAt(param, tick)], 1); }

} // namespace gputpc::gpu
