#pragma once

#include <string>
#include <string_view>

namespace memscout::output {

/// Makes any bytes plain text in HTML or SVG, between tags or in a quoted attribute.
std::string escape_markup(std::string_view text);

/// Percent-encodes the value of a query parameter.
std::string query_value(std::string_view text);

}  // namespace memscout::output
