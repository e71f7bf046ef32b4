#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace memscout::output {

/// A missing reading has no field.
template <typename T>
void put_field(nlohmann::json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

template <typename T>
std::optional<T> optional_field(const nlohmann::json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? std::nullopt : std::optional(found->template get<T>());
}

inline std::string json_text(const nlohmann::json& json, int indent = -1) {
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace memscout::output
