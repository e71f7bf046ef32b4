#pragma once

#include <span>
#include <string>

#include "memscout/report.h"

namespace memscout::output {

std::string link_to_target(const std::string& name);

/// One row for each, which on a narrow screen becomes a card. Empty if there are none.
std::string target_table(std::span<const TargetReport* const> targets, const Report& report);

}  // namespace memscout::output
