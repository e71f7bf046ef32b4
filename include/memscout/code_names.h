#pragma once

#include <string>
#include <string_view>

namespace memscout {

/// "std::vector<std::pair<int, int> >::push_back" becomes "std::vector<…>::push_back". Other names stay as they are.
std::string without_template_arguments(std::string_view name);

}  // namespace memscout
