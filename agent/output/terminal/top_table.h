#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "memscout/report.h"

namespace memscout::output {

struct TopLayout {
  std::size_t rows = std::string::npos;  ///< Of the whole screen.
  std::size_t columns = std::string::npos;
};

/// What `top` shows.
std::string render_top(const Report& report, TopLayout layout = {});

/// The same for many nodes, in one table. `gaps` are lines on the nodes that have no report.
std::string render_cluster_top(const std::vector<Report>& reports, const std::vector<std::string>& gaps,
                               TopLayout layout = {});

/// "a, b, c and 7 more".
std::string some_of(const std::vector<std::string>& nodes);

}  // namespace memscout::output
