#pragma once

#include <string>

#include "memscout/report.h"

namespace memscout::output {

/// Of its memory, and of each other resource that has something to show. A dead target's are as it left them.
std::string target_charts(const TargetReport& target);

}  // namespace memscout::output
