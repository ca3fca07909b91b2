// A value in a JSON document that knows its place, such as rows[3].x, and names it in its errors.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace gputpc::internal {

class Json {
 public:
  // Comments are allowed, and a key that appears twice is not.
  static Json parse(std::string_view text);
  static Json load(const std::filesystem::path& file);
  // The text as a JSON string, with its quotes.
  static std::string literal(const std::string& text);

  bool isBoolean() const;
  bool isText() const;

  bool boolean() const;
  double number() const;
  float real() const { return static_cast<float>(number()); }
  // 18.0 counts as whole.
  int64_t integer(int64_t least, int64_t most) const;
  std::string text() const;
  std::vector<Json> elements(size_t least, size_t most) const;

  std::vector<std::string> keys() const;
  // A key whose value is null counts as absent.
  std::optional<Json> find(const std::string& key) const;
  Json operator[](const std::string& key) const;
  // Refuses any other key, but for "user".
  void allowKeys(std::initializer_list<std::string_view> known) const;

 private:
  Json(std::shared_ptr<const nlohmann::json> value, std::string place) : mValue(std::move(value)), mPlace(std::move(place)) {}
  void expect(bool holds, std::string_view what) const;
  std::string placeOf(const std::string& key) const { return mPlace.empty() ? key : mPlace + "." + key; }

  std::shared_ptr<const nlohmann::json> mValue; // owns the whole document
  std::string mPlace;
};

} // namespace gputpc::internal
