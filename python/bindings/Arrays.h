// Spans to NumPy arrays and back, without copies. Records travel as bytes; the Python side gives them their dtype.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace gputpc::python {

namespace nb = nanobind;

template <class T>
using ArrayIn = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
template <class T>
using ArrayOut = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

using Owner = std::shared_ptr<const void>;

template <class Record, class T>
std::span<const Record> spanOf(const ArrayIn<T>& array)
{
  if (array.nbytes() % sizeof(Record) != 0 || reinterpret_cast<uintptr_t>(array.data()) % alignof(Record) != 0) {
    throw nb::value_error("the array does not hold whole, aligned records");
  }
  return {reinterpret_cast<const Record*>(array.data()), array.nbytes() / sizeof(Record)};
}

// The array, and every view of it, keeps `owner` alive.
template <class T, class Record>
ArrayOut<T> arrayOf(std::span<Record> records, Owner owner)
{
  const nb::capsule capsule(new Owner(std::move(owner)), [](void* held) noexcept { delete static_cast<Owner*>(held); });
  return ArrayOut<T>(reinterpret_cast<T*>(records.data()), {records.size_bytes() / sizeof(T)}, capsule);
}

// The array owns the records, and may be written to.
template <class Record>
ArrayOut<uint8_t> arrayOf(std::vector<Record> records)
{
  const auto held = std::make_shared<std::vector<Record>>(std::move(records));
  return arrayOf<uint8_t>(std::span(*held), held);
}

} // namespace gputpc::python
