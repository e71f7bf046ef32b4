#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "memscout/result.h"

namespace memscout::output {

struct TopLayout {
  std::size_t rows = std::string::npos;  ///< Of the whole screen.
  std::size_t columns = std::string::npos;
};

/// What `top` shows, from the body of /api/v1/targets.
Result<std::string> render_top(std::string_view targets_json, TopLayout layout = {});

}  // namespace memscout::output
