// result.json.
#pragma once

#include <string>
#include <string_view>

#include "IO/Json.h"
#include "gputpc/internal.h"

namespace gputpc::internal {

inline constexpr const char* kRecordFile = "result.json";

std::string recordToJson(const ResultRecord& record);
// Keys that a later release has added are skipped.
ResultRecord recordFromJson(const Json& json);
// True also for a record that was cut short, or is of a later format. False for a user's own file of that name.
bool looksLikeRecord(std::string_view text);

} // namespace gputpc::internal
