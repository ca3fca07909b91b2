// A cluster as the tracker keeps it: 16 bytes, in its sector's frame, before any correction.
#pragma once

#include "Definitions/GPUMath.h"
#include "Definitions/GPUParam.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

// In place of a hit's index.
constexpr int32_t kNoHit = -1;
constexpr int32_t kBlindRow = -2; // the track passed dead pads, or between two sectors

// Beside the GPUTPC_CLUSTER_* flags.
constexpr int32_t kHitShared = 16; // on more than one track
constexpr int32_t kHitCutOff = 32; // by the row's end or a dead pad

template <class F>
struct alignas(kFourWords<F>) Hit {
  F y;
  Int<F> tick;
  Int<F> place; // from the lowest bit: row, sector, 16 bits of charge
  Int<F> shape; // a byte each: flags, width in y, width in z, offset in x

  GPUdi() Int<F> row() const { return place & ((1 << kRowBits) - 1); }
  GPUdi() Int<F> sector() const { return (place >> kRowBits) & ((1 << kSectorBits) - 1); }
  GPUdi() Mask<F> has(int32_t flags) const { return (shape & flags) != 0; }
  // 0 where unknown. It keeps the upper bits of a float.
  GPUdi() F charge() const { return floatWithBits((place >> 1) & 0x7FFF8000); }
  // In cm. A native cluster's r.m.s. width; a space point's own error, or 0.
  GPUdi() F widthY() const { return unpackWidth((shape >> 8) & 255); }
  GPUdi() F widthZ() const { return unpackWidth((shape >> 16) & 255); }
  // How far a space point lies off its row's x.
  GPUdi() F offsetX() const { return toFloat(shape >> 24) * kOffsetStep; }

  struct Extras {
    float charge, widthY, widthZ, offsetX;
    int32_t flags;
  };
  GPUdi() static Hit pack(int32_t sector, int32_t row, float y, int32_t tick, Extras extras)
  {
    const uint32_t charge = (bitsOf(clamp(extras.charge, 0, 1e30F)) + 0x4000U) >> 15;
    const uint32_t offset = toInt(clamp(extras.offsetX / kOffsetStep, -127, 127) + 128.5F) - 128;
    return {y, tick, static_cast<int32_t>(charge << 16 | sector << kRowBits | row),
            static_cast<int32_t>(offset << 24 | packWidth(extras.widthZ) << 16 | packWidth(extras.widthY) << 8 | extras.flags)};
  }

 private:
  static constexpr float kOffsetStep = 0.02F;
  // A width is a float of 4 + 4 bits, from 2^-12 to 15 cm.
  static constexpr int32_t kWidthBias = (127 - 12) << 4;

  GPUdi() static uint32_t packWidth(float width) { return width > 0 ? clamp(((bitsOf(width) + 0x40000) >> 19) - kWidthBias, 1, 255) : 0; }
  GPUdi() static F unpackWidth(Int<F> code) { return select(code == 0, F(0), floatWithBits((code + kWidthBias) << 19)); }
};

// What the correction adds to a position, in the sector's frame.
template <class F>
struct alignas(kFourWords<F>) Shift {
  F x, y, z;
  F padding;
};

} // namespace gputpc::gpu
