#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "memscout/report.h"

namespace memscout::output {

/// The chart of the target's worst verdict, as of `now`. Empty if it has no history.
std::string worst_resource_chart(const TargetReport& target, WallTime now);

/// What `explain` prints: the paragraphs, with `chart` after the first.
std::string explanation_view(const std::vector<std::string>& paragraphs, const std::string& chart, std::size_t columns);

}  // namespace memscout::output
