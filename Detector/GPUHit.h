// A cluster as the tracker keeps it: 16 bytes, in its row's coordinates, before any correction.
#pragma once

#include "Detector/GPUParam.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

constexpr int32_t kNoHit = -1; // in place of a hit's index

// Beside the GPUTPC_CLUSTER_* flags: the row's end or a dead pad has cut the cluster off.
constexpr int32_t kHitCutOff = 16;

template <class F>
struct alignas(kFourWords<F>) Hit {
  F y; // along the row, from its middle
  Int<F> tick;
  Int<F> place; // from the lowest bit: row, sector, 5 bits of flags, a byte for the width in y
  Int<F> shape; // a byte for the width in z, 16 bits of charge, a byte for the offset in x

  GPUdi() Int<F> row() const { return place & ((1 << kRowBits) - 1); }
  GPUdi() Int<F> sector() const { return (place >> kRowBits) & ((1 << kSectorBits) - 1); }
  GPUdi() Mask<F> has(int32_t flags) const { return (place & (flags << kFlagsShift)) != 0; }
  // 0 where unknown. It keeps the upper bits of a float.
  GPUdi() F charge() const { return floatWithBits((shape << 7) & 0x7FFF8000); }
  // In cm. A native cluster's r.m.s. width; a space point's own error, or 0.
  GPUdi() F widthY() const { return unpackWidth((place >> 24) & 255); }
  GPUdi() F widthZ() const { return unpackWidth(shape & 255); }
  // How far a space point lies off its row. The steps grow with the offset.
  GPUdi() F offsetX() const { return toFloat(shape >> 24) * abs(toFloat(shape >> 24)) * kOffsetUnit; }

  // Moves to the centre of charge of two hits of one row, and takes the other's charge and flags.
  GPUdi() void absorb(const Hit other, Mask<F> mask)
  {
    const F sum = charge() + other.charge(), share = select(sum > 0, other.charge() / max(sum, F(kTiny)), F(0.5F));
    assignIf(mask, y, y + share * (other.y - y));
    tick += toInt(share * toFloat(select(mask, other.tick, tick) - tick));
    assignIf(mask, place, place | (other.place & (31 << kFlagsShift)));
    assignIf(mask, shape, (shape & ~0xFFFF00) | (bitsOf(sum) >> 15 << 8));
  }

  struct Extras {
    F charge, widthY, widthZ, offsetX;
    Int<F> flags;
  };
  GPUdi() static Hit pack(int32_t sector, int32_t row, F y, Int<F> tick, Extras extras)
  {
    const Int<F> charge = (bitsOf(clamp(extras.charge, 0, 1e30F)) + 0x4000) >> 15;
    const Int<F> steps = toInt(min(sqrt(abs(extras.offsetX) / kOffsetUnit), F(127)) + 0.5F);
    const Int<F> offset = select(extras.offsetX < 0, -steps, steps) & 255;
    return {y, tick, packWidth(extras.widthY) << 24 | extras.flags << kFlagsShift | sector << kRowBits | row,
            offset << 24 | charge << 8 | packWidth(extras.widthZ)};
  }

 private:
  static constexpr int32_t kFlagsShift = kRowBits + kSectorBits;
  static constexpr float kOffsetUnit = 2.54F / (127 * 127);
  // A width is a float of 4 + 4 bits, from 2^-12 to 15 cm.
  static constexpr int32_t kWidthBias = (127 - 12) << 4;

  GPUdi() static Int<F> packWidth(F width)
  {
    return select(width > 0, clamp(((bitsOf(width) + 0x40000) >> 19) - kWidthBias, 1, 255), Int<F>(0));
  }
  GPUdi() static F unpackWidth(Int<F> code) { return select(code == 0, F(0), floatWithBits((code + kWidthBias) << 19)); }
};

} // namespace gputpc::gpu
