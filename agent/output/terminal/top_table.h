#pragma once

#include <cstddef>
#include <string>

#include "memscout/report.h"

namespace memscout::output {

struct TopLayout {
  std::size_t rows = std::string::npos;  ///< Of the whole screen.
  std::size_t columns = std::string::npos;
};

/// What `top` shows.
std::string render_top(const Report& report, TopLayout layout = {});

}  // namespace memscout::output
