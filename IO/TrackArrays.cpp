#include "IO/TrackArrays.h"

#include <algorithm>
#include <cstring>

#include "IO/Npy.h"
#include "IO/checks/Errors.h"
#include "IO/checks/TrackFields.h"
#include "gputpc/NamedArray.h"

namespace gputpc::internal {
namespace {

struct FieldCopy {
  size_t from, to, bytes;
};

std::vector<FieldCopy> matchFields(const std::vector<NpyFile::Field>& stored)
{
  std::vector<FieldCopy> copies;
  for (const TrackField& field : kTrackFields) {
    const auto found = std::find_if(stored.begin(), stored.end(), [&](const NpyFile::Field& other) { return other.name == field.name; });
    if (found == stored.end()) {
      if (field.offset <= offsetof(gputpc_track, nHits)) {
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

} // namespace

void writeTracks(const std::filesystem::path& file, std::span<const gputpc_track> tracks)
{
  writeNpy(file, trackType(), {tracks.size()}, std::as_bytes(tracks));
}

std::vector<gputpc_track> readTracks(const std::filesystem::path& file)
{
  return within(file, [&] {
    const NpyFile array(file);
    checkIsList(array);
    const std::vector<FieldCopy> copies = matchFields(array.fields());
    const std::vector<char> stored = array.read<char>();
    std::vector<gputpc_track> tracks(array.shape()[0]);
    for (size_t i = 0; i < tracks.size(); i++) {
      tracks[i].flags = GPUTPC_TRACK_OK;
      for (const FieldCopy& copy : copies) {
        std::memcpy(reinterpret_cast<char*>(&tracks[i]) + copy.to, &stored[i * array.elementBytes() + copy.from], copy.bytes);
      }
    }
    return tracks;
  });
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

std::string gputpc::trackType()
{
  using namespace internal;
  std::string fields;
  for (const TrackField& field : kTrackFields) {
    const std::string shape = field.count > 1 ? ", " + shapeText({field.count}) : "";
    fields += fmt::format("{}('{}', '{}'{})", fields.empty() ? "" : ", ", field.name, field.type, shape);
  }
  return "[" + fields + "]";
}
