// Tells from the type of a kernel's Args how many spans it begins with. The memory planner and OpenCL must find them.
#pragma once

#include "Definitions/GPUSpan.h"

#ifndef GPUTPC_DEVICE_CODE
#include <type_traits>
#include <utility>
#endif

// The probes below leave out the values that follow the spans, and the braces of inner structs.
#ifndef __CUDACC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif

namespace gputpc::gpu {

// Initialises any span and nothing else. Where Args holds a struct, the language goes on with that struct's members.
struct AnySpan {
  template <class T>
  operator Span<T>() const; // NOLINT(google-explicit-constructor)
};

// Tries one span more each time, until Args cannot be initialised so.
template <class Args, class Fits, class... Spans>
struct LeadingSpans {
  static constexpr uint32_t kCount = sizeof...(Spans) - 1;
};
template <class Args, class... Spans>
struct LeadingSpans<Args, decltype(void(Args{Spans{}...})), Spans...> : LeadingSpans<Args, void, Spans..., AnySpan> {
};

template <class Args>
constexpr uint32_t kSpansIn = LeadingSpans<Args, void, AnySpan>::kCount;

#ifndef GPUTPC_DEVICE_CODE

// Notes whether the span that it initialises can be written through.
struct SpanProbe {
  uint64_t& writable;
  uint32_t index;

  template <class T>
  operator Span<T>() const // NOLINT(google-explicit-constructor)
  {
    writable |= uint64_t{!std::is_const_v<T>} << index;
    return {};
  }
};

struct AnyNumber {
  template <class T>
  requires std::is_arithmetic_v<T>
  operator T() const; // NOLINT(google-explicit-constructor)
};

// Goes on through Args with numbers, and tells whether they reach its end. A span among them would not be found.
template <class Args, class... Members>
constexpr bool endsInNumbers()
{
  if constexpr (requires { Args{Members{}..., AnyNumber{}}; }) {
    return endsInNumbers<Args, Members..., AnyNumber>();
  } else {
    return !requires { Args{Members{}..., AnySpan{}}; };
  }
}

// A bit for each span of Args, set where its elements are not const.
template <class Args>
uint64_t writableSpansIn()
{
  return []<uint32_t... i>(std::integer_sequence<uint32_t, i...>)
  {
    static_assert(endsInNumbers<Args, decltype(void(i), AnySpan{})...>(), "Args must hold all its spans before its numbers");
    uint64_t writable = 0;
    [[maybe_unused]] const Args args{SpanProbe{writable, i}...};
    return writable;
  }
  (std::make_integer_sequence<uint32_t, kSpansIn<Args>>());
}

#endif

} // namespace gputpc::gpu

#ifndef __CUDACC__
#pragma GCC diagnostic pop
#endif
