// The fields of gputpc_track, with their types as NumPy spells them.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "gputpc/records.h"

namespace gputpc::internal {

inline constexpr std::string_view kFloat32 = "<f4", kInt32 = "<i4", kUint32 = "<u4";

struct TrackField {
  std::string_view name, type;
  size_t offset, count;

  constexpr size_t bytes() const { return count * 4; }
};

template <class Member>
constexpr TrackField trackField(std::string_view name, size_t offset)
{
  using Element = std::remove_extent_t<Member>;
  const std::string_view integerType = std::is_signed_v<Element> ? kInt32 : kUint32;
  return {name, std::is_floating_point_v<Element> ? kFloat32 : integerType, offset, std::is_array_v<Member> ? std::extent_v<Member> : 1};
}

#define GPUTPC_FIELD(name) trackField<decltype(gputpc_track::name)>(#name, offsetof(gputpc_track, name))
inline constexpr std::array kTrackFields{
    GPUTPC_FIELD(x),        GPUTPC_FIELD(alpha),    GPUTPC_FIELD(y),        GPUTPC_FIELD(z),        GPUTPC_FIELD(snp),
    GPUTPC_FIELD(tgl),      GPUTPC_FIELD(qpt),      GPUTPC_FIELD(cov),      GPUTPC_FIELD(time0),    GPUTPC_FIELD(chi2),
    GPUTPC_FIELD(dEdx),     GPUTPC_FIELD(firstHit), GPUTPC_FIELD(nHits),    GPUTPC_FIELD(outerX),   GPUTPC_FIELD(outerAlpha),
    GPUTPC_FIELD(outerY),   GPUTPC_FIELD(outerZ),   GPUTPC_FIELD(outerSnp), GPUTPC_FIELD(outerTgl), GPUTPC_FIELD(outerQpt),
    GPUTPC_FIELD(outerCov), GPUTPC_FIELD(time0Min), GPUTPC_FIELD(time0Max), GPUTPC_FIELD(ndf),      GPUTPC_FIELD(flags)};
#undef GPUTPC_FIELD

constexpr bool fieldsCoverTrack()
{
  size_t end = 0;
  for (const TrackField& field : kTrackFields) {
    end = field.offset == end ? end + field.bytes() : 0;
  }
  return end == sizeof(gputpc_track);
}
static_assert(fieldsCoverTrack(), "kTrackFields must list every field of gputpc_track, in order");

} // namespace gputpc::internal
