#include "IO/Json.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <nlohmann/json.hpp>

#include "IO/Files.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

using Document = nlohmann::json;

constexpr uint64_t kLargestJson = 16 << 20;
constexpr size_t kDeepest = 64;

// A first pass over the text, for what the parser would let through or word in its own terms.
class Validator final : public Document::json_sax_t {
 public:
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override
  {
    if (!mKeys.back().insert(name).second) {
      fail("the key {} appears twice in one object", inQuotes(name));
    }
    return true;
  }

  bool parse_error(size_t, const std::string& token, const Document::exception& error) override
  {
    std::string_view cause = error.what(); // "[json.exception...] parse error at line 1, column 2: ...; last read: ..."
    cause.remove_prefix(cause.find("] ") + 2);
    cause = cause.substr(0, std::min(cause.find("; last read"), cause.find(" parsing '")));
    const size_t shown = std::min<size_t>(token.size(), 20);
    fail("{}, after {}", cause, inQuotes(token.substr(token.size() - shown)));
  }

 private:
  bool enter()
  {
    if (mKeys.size() == kDeepest) {
      fail("lists and objects are nested more than {} deep", kDeepest);
    }
    mKeys.emplace_back();
    return true;
  }
  bool leave()
  {
    mKeys.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> mKeys; // of each open object
};

std::string describe(const Document& value)
{
  if (value.is_string()) {
    return "the text " + inQuotes(value.get_ref<const std::string&>());
  }
  if (value.is_array()) {
    return fmt::format("a list of {}", value.size());
  }
  return value.is_object() ? "an object" : value.dump();
}

} // namespace

Json Json::parse(std::string_view text)
{
  constexpr bool kAllowComments = true;
  Validator validator;
  Document::sax_parse(text, &validator, Document::input_format_t::json, true, kAllowComments);
  return {std::make_shared<const Document>(Document::parse(text, nullptr, true, kAllowComments)), ""};
}

Json Json::load(const std::filesystem::path& file) { return parse(readText(file, kLargestJson)); }

std::string Json::literal(const std::string& text) { return Document(text).dump(-1, ' ', false, Document::error_handler_t::replace); }

void Json::expect(bool holds, std::string_view what) const
{
  if (!holds) {
    fail("{} is {}, but must be {}", mPlace.empty() ? "the content" : mPlace, describe(*mValue), what);
  }
}

bool Json::isBoolean() const { return mValue->is_boolean(); }
bool Json::isText() const { return mValue->is_string(); }

bool Json::boolean() const
{
  expect(isBoolean(), "true or false");
  return mValue->get<bool>();
}

double Json::number() const
{
  expect(mValue->is_number(), "a number");
  return mValue->get<double>();
}

int64_t Json::integer(int64_t least, int64_t most) const
{
  const double value = number();
  expect(value == std::trunc(value) && value >= static_cast<double>(least) && value <= static_cast<double>(most),
         fmt::format("a whole number from {} to {}", least, most));
  return static_cast<int64_t>(value);
}

std::string Json::text() const
{
  expect(isText(), "text");
  expect(mValue->get_ref<const std::string&>().find('\0') == std::string::npos, "free of zero bytes");
  return mValue->get<std::string>();
}

std::vector<Json> Json::elements(size_t least, size_t most) const
{
  expect(mValue->is_array() && mValue->size() >= least && mValue->size() <= most,
         least == most ? fmt::format("a list of {}", most) : fmt::format("a list of {} to {}", least, most));
  std::vector<Json> result;
  for (const Document& element : *mValue) {
    result.push_back({{mValue, &element}, fmt::format("{}[{}]", mPlace, result.size())});
  }
  return result;
}

std::vector<std::string> Json::keys() const
{
  expect(mValue->is_object(), "an object");
  std::vector<std::string> result;
  for (const auto& member : mValue->get_ref<const Document::object_t&>()) {
    result.push_back(member.first);
  }
  return result;
}

std::optional<Json> Json::find(const std::string& key) const
{
  expect(mValue->is_object(), "an object");
  const auto member = mValue->find(key);
  if (member == mValue->end() || member->is_null()) {
    return std::nullopt;
  }
  return Json({mValue, &*member}, placeOf(key));
}

Json Json::operator[](const std::string& key) const
{
  std::optional<Json> member = find(key);
  if (!member) {
    fail("{} is {}", placeOf(key), mValue->contains(key) ? "null" : "missing");
  }
  return *std::move(member);
}

void Json::allowKeys(std::initializer_list<std::string_view> known) const
{
  for (const std::string& key : keys()) {
    if (key != "user" && std::find(known.begin(), known.end(), key) == known.end()) {
      const std::string hint = suggestion(key, known);
      fail("unknown key {}{}", inQuotes(placeOf(key)), hint.empty() ? "; your own notes can go under \"user\"" : hint);
    }
  }
}

} // namespace gputpc::internal
