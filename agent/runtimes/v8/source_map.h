#pragma once

// Source maps (ECMA-426), which lead from a place in a bundle back to the file that a person wrote.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace memscout::runtimes::v8 {

/// Both count from 0.
struct TextPlace {
  std::int64_t line = 0, column = 0;
};

struct OriginalPlace {
  std::string source;  ///< A path or a URL.
  std::int64_t line = 0;
  std::string name;  ///< Of the identifier that starts just there; empty if the map has none.
};

/// Nothing if the map is not well formed, or has nothing for that place. Maps that are made of sections have nothing.
std::optional<OriginalPlace> look_up_in_source_map(std::string_view json, TextPlace generated);

}  // namespace memscout::runtimes::v8
