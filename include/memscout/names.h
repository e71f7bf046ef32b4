#pragma once

// An enumeration that users or files see lists its names once, in a `names_of` overload beside it.

#include <algorithm>
#include <optional>
#include <string_view>

namespace memscout {

template <typename Enum>
concept Named = requires(Enum value) {
  names_of(value);
};

template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

/// Nothing for a name that this version does not know.
template <Named Enum>
constexpr std::optional<Enum> named(std::string_view name) {
  const auto names = names_of(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace memscout
