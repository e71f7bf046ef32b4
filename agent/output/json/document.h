#pragma once

// Whole JSON documents, of any type that has a `describe`.

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "agent/output/json/fields.h"
#include "memscout/result.h"

namespace memscout {

template <typename T>
concept Described = requires(output::Fields& fields, T& value) {
  describe(fields, value);
};

template <Described T>
void to_json(nlohmann::json& json, const T& value) {
  output::Fields fields(json, false);
  describe(fields, const_cast<T&>(value));
}

/// Throws std::exception if `json` has another shape.
template <Described T>
void from_json(const nlohmann::json& json, T& value) {
  output::Fields fields(const_cast<nlohmann::json&>(json), true);
  describe(fields, value);
}

namespace output {

inline constexpr int kOneLine = -1;
inline constexpr int kIndented = 2;

std::string dump_document(const std::function<void(nlohmann::json&)>& fill, int indent);
Result<void> parse_document(std::string_view text, const std::function<void(const nlohmann::json&)>& use);

/// Ends with a newline.
template <Described T>
std::string write_json(const T& value, int indent = kOneLine) {
  return dump_document([&value](nlohmann::json& json) { memscout::to_json(json, value); }, indent);
}

template <Described T>
Result<T> read_json(std::string_view text) {
  T value{};
  const auto read = parse_document(text, [&value](const nlohmann::json& json) { memscout::from_json(json, value); });
  if (!read) return tl::unexpected(read.error());
  return value;
}

/// A document that `read_json` has taken, with every field kept, for people to read.
std::string indent_json(std::string_view text);

}  // namespace output
}  // namespace memscout
