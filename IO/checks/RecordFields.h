// The fields of the public records, with their types as NumPy spells them.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

#include "gputpc/records.h"

namespace gputpc::internal {

inline constexpr std::string_view kFloat32 = "<f4", kInt32 = "<i4", kUint32 = "<u4";

struct RecordField {
  std::string_view name, type;
  size_t offset, count;

  constexpr size_t bytes() const { return count * 4; }
};

template <class Member>
constexpr RecordField recordField(std::string_view name, size_t offset)
{
  using Element = std::remove_extent_t<Member>;
  const std::string_view integerType = std::is_signed_v<Element> ? kInt32 : kUint32;
  return {name, std::is_floating_point_v<Element> ? kFloat32 : integerType, offset, std::is_array_v<Member> ? std::extent_v<Member> : 1};
}

template <class Record>
struct FieldTable;

#define GPUTPC_TABLE(Type, ...)                       \
  template <>                                         \
  struct FieldTable<Type> {                           \
    using Record = Type;                              \
    static constexpr std::array kFields{__VA_ARGS__}; \
  }
#define F(name) recordField<decltype(Record::name)>(#name, offsetof(Record, name))
GPUTPC_TABLE(gputpc_track, F(x), F(alpha), F(y), F(z), F(snp), F(tgl), F(qpt), F(cov), F(time0), F(chi2), F(dEdx), F(firstHit), F(nHits),
             F(outerX), F(outerAlpha), F(outerY), F(outerZ), F(outerSnp), F(outerTgl), F(outerQpt), F(outerCov), F(time0Min), F(time0Max),
             F(ndf), F(flags));
GPUTPC_TABLE(gputpc_track_extras, F(time0Error), F(side), F(mass), F(charge), F(dEdxError), F(dEdxSamples), F(dEdxOfMip), F(dEdxExpected),
             F(nSigma));
GPUTPC_TABLE(gputpc_beam_track, F(dca), F(z), F(phi), F(tgl), F(qpt), F(cov), F(vertex), F(ok));
GPUTPC_TABLE(gputpc_vertex, F(x), F(y), F(z), F(time0), F(cov), F(chi2), F(nTracks), F(nTracksA), F(collision));
GPUTPC_TABLE(gputpc_collision, F(time0), F(sigmaTime0), F(z), F(sigmaZ));
GPUTPC_TABLE(gputpc_residual, F(y), F(z), F(sigmaY), F(sigmaZ), F(labX), F(labY), F(labZ), F(snp), F(tgl), F(clusterSigmaY),
             F(clusterSigmaZ), F(shared), F(ok));
GPUTPC_TABLE(gputpc_hypothesis, F(time0), F(time0Error), F(mass), F(charge));
GPUTPC_TABLE(gputpc_state, F(x), F(alpha), F(y), F(z), F(snp), F(tgl), F(qpt), F(cov), F(mass), F(charge), F(ok));
GPUTPC_TABLE(gputpc_target, F(kind), F(radius), F(point), F(normal));
#undef F
#undef GPUTPC_TABLE

// The bytes that the fields cover one after another, or 0 if they leave a gap.
constexpr size_t bytesCovered(std::span<const RecordField> fields)
{
  size_t end = 0;
  for (const RecordField& field : fields) {
    if (field.offset != end) {
      return 0;
    }
    end += field.bytes();
  }
  return end;
}

template <class Record>
constexpr std::span<const RecordField> fieldsOf()
{
  static_assert(bytesCovered(FieldTable<Record>::kFields) == sizeof(Record), "the table must list every field of the record, in order");
  return FieldTable<Record>::kFields;
}

} // namespace gputpc::internal
