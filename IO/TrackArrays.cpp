#include "IO/TrackArrays.h"

#include <algorithm>
#include <cstring>

#include "IO/Npy.h"
#include "IO/checks/Errors.h"
#include "gputpc/internal.h"

namespace gputpc::internal {
namespace {

struct FieldCopy {
  size_t from, to, bytes;
};

std::vector<FieldCopy> matchFields(const std::vector<NpyFile::Field>& stored, std::span<const RecordField> fields, size_t firstOptional)
{
  std::vector<FieldCopy> copies;
  for (const RecordField& field : fields) {
    const auto found = std::find_if(stored.begin(), stored.end(), [&](const NpyFile::Field& other) { return other.name == field.name; });
    if (found == stored.end()) {
      if (field.offset < firstOptional) {
        fail("the field \"{}\" is missing", field.name);
      }
    } else if (found->type != field.type || found->count != field.count) {
      fail(R"(the field "{}" is {} x {}, but must be "{}" x {})", field.name, inQuotes(found->type), found->count, field.type, field.count);
    } else {
      copies.push_back({found->offset, field.offset, field.bytes()});
    }
  }
  return copies;
}

void checkIsList(const NpyFile& array)
{
  if (array.shape().size() != 1) {
    fail("its shape is {}, but must have one dimension", shapeText(array.shape()));
  }
}

// The fields from the offset `firstOptional` on may be absent, and then have their values in `blank`.
template <class Record>
std::vector<Record> readRecords(const std::filesystem::path& file, size_t firstOptional, const Record& blank)
{
  return within(file, [&] {
    const NpyFile array(file);
    checkIsList(array);
    const std::vector<FieldCopy> copies = matchFields(array.fields(), fieldsOf<Record>(), firstOptional);
    const std::vector<char> stored = array.read<char>();
    std::vector<Record> records(array.shape()[0], blank);
    for (size_t i = 0; i < records.size(); i++) {
      for (const FieldCopy& copy : copies) {
        std::memcpy(reinterpret_cast<char*>(&records[i]) + copy.to, &stored[i * array.elementBytes() + copy.from], copy.bytes);
      }
    }
    return records;
  });
}

} // namespace

std::string npyType(std::span<const RecordField> fields)
{
  std::string list;
  for (const RecordField& field : fields) {
    const std::string shape = field.count > 1 ? ", " + shapeText({field.count}) : "";
    list += fmt::format("{}('{}', '{}'{})", list.empty() ? "" : ", ", field.name, field.type, shape);
  }
  return "[" + list + "]";
}

std::string recordType(std::string_view name)
{
  constexpr std::array<std::pair<std::string_view, std::span<const RecordField>>, 9> kRecords{
      {{"track", fieldsOf<gputpc_track>()},
       {"track_extras", fieldsOf<gputpc_track_extras>()},
       {"beam_track", fieldsOf<gputpc_beam_track>()},
       {"vertex", fieldsOf<gputpc_vertex>()},
       {"collision", fieldsOf<gputpc_collision>()},
       {"residual", fieldsOf<gputpc_residual>()},
       {"hypothesis", fieldsOf<gputpc_hypothesis>()},
       {"state", fieldsOf<gputpc_state>()},
       {"target", fieldsOf<gputpc_target>()}}};
  for (const auto& [known, fields] : kRecords) {
    if (name == known) {
      return npyType(fields);
    }
  }
  fail("there is no record {}", inQuotes(name));
}

std::vector<gputpc_track> readTracks(const std::filesystem::path& file)
{
  gputpc_track blank{};
  blank.flags = GPUTPC_TRACK_OK;
  return readRecords(file, offsetof(gputpc_track, outerX), blank);
}

std::vector<gputpc_track_extras> readExtras(const std::filesystem::path& file)
{
  return readRecords(file, sizeof(gputpc_track_extras), gputpc_track_extras{});
}

std::vector<gputpc_beam_track> readBeamTracks(const std::filesystem::path& file)
{
  gputpc_beam_track blank{};
  blank.ok = 1;
  return readRecords(file, offsetof(gputpc_beam_track, ok), blank);
}

std::vector<gputpc_vertex> readVertices(const std::filesystem::path& file)
{
  gputpc_vertex blank{};
  blank.collision = -1;
  return readRecords(file, offsetof(gputpc_vertex, nTracksA), blank);
}

std::vector<gputpc_residual> readResiduals(const std::filesystem::path& file)
{
  gputpc_residual blank{};
  blank.ok = 1;
  return readRecords(file, offsetof(gputpc_residual, clusterSigmaY), blank);
}

void writeTracks(const std::filesystem::path& file, std::span<const gputpc_track> tracks)
{
  writeNpy(file, trackType(), {tracks.size()}, std::as_bytes(tracks));
}

void writeHits(const std::filesystem::path& file, std::span<const uint32_t> hits)
{
  writeNpy(file, "'<u4'", {hits.size()}, std::as_bytes(hits));
}

std::vector<uint32_t> readHits(const std::filesystem::path& file)
{
  return within(file, [&] {
    const NpyFile array(file);
    checkIsList(array);
    if (array.type() != kUint32) {
      fail("its type is {}, but hits must be uint32 (\"<u4\")", inQuotes(array.type()));
    }
    return array.read<uint32_t>();
  });
}

} // namespace gputpc::internal

std::string gputpc::trackType() { return internal::recordType("track"); }
