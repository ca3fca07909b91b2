// The moments of a charge up to the third, about some cell: the sums of q p^i b^j over its cells at p pads and b time bins from there.
#pragma once

#include "Clusterizer/GPUCharges.h"

namespace gputpc::gpu {

// Those of one time bin.
template <class F>
struct LineMoments {
  F q = 0, p = 0, pp = 0, ppp = 0;

  GPUdi() void add(float pads, F charge)
  {
    q += charge, p = fma(charge, F(pads), p), pp = fma(charge, F(pads * pads), pp), ppp = fma(charge, F(pads * pads * pads), ppp);
  }
};

template <class F>
struct Moments {
  F q, p, b, pp, pb, bb, ppp, ppb, pbb, bbb;

  GPUdi() void add(float bins, const LineMoments<F>& line)
  {
    const F once = bins, twice = bins * bins;
    q += line.q, p += line.p, pp += line.pp, ppp += line.ppp;
    b = fma(line.q, once, b), pb = fma(line.p, once, pb), ppb = fma(line.pp, once, ppb);
    bb = fma(line.q, twice, bb), pbb = fma(line.p, twice, pbb), bbb = fma(line.q, twice * once, bbb);
  }
  GPUdi() void add(const Moments& more)
  {
    q += more.q, p += more.p, b += more.b, pp += more.pp, pb += more.pb, bb += more.bb;
    ppp += more.ppp, ppb += more.ppb, pbb += more.pbb, bbb += more.bbb;
  }

  // Of the same charge at p + by.pad and b + by.bin. The binomial formula is built up as in Pascal's triangle.
  GPUdi() Moments moved(Spot by) const
  {
    Moments m = *this;
    m.ppp += by.pad * m.pp, m.pp += by.pad * m.p, m.p += by.pad * m.q;
    m.ppp += by.pad * (m.pp + (m.pp + by.pad * m.p)), m.pp += by.pad * m.p;
    m.ppb += by.pad * m.pb, m.pb += by.pad * m.b, m.ppb += by.pad * m.pb, m.pbb += by.pad * m.bb;
    m.bbb += by.bin * m.bb, m.bb += by.bin * m.b, m.b += by.bin * m.q;
    m.bbb += by.bin * (m.bb + (m.bb + by.bin * m.b)), m.bb += by.bin * m.b;
    m.pbb += by.bin * m.pb, m.pb += by.bin * m.p, m.pbb += by.bin * m.pb, m.ppb += by.bin * m.pp;
    return m;
  }

  // The sum of q (u . (p, b))^3.
  GPUdi() F thirdAlong(Spot u) const
  {
    return square(u.pad) * (u.pad * ppp + 3 * u.bin * ppb) + square(u.bin) * (3 * u.pad * pbb + u.bin * bbb);
  }
};

// A peak's share of the charge around it.
template <class F>
struct alignas(kFourWords<F>) PeakShare {
  Moments<F> moments;                // about its cell
  F contestedInPad, contestedInTime; // what might as well be another cluster's
};

} // namespace gputpc::gpu
