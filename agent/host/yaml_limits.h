#pragma once

#include <string>

namespace memscout::host {

/// Call it before yaml-cpp loads `text`. It throws YAML::ParserException, as loading would, for text that is malformed
/// or would take far more memory or time than its size suggests.
void check_yaml_limits(const std::string& text);

}  // namespace memscout::host
