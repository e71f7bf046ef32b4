#pragma once

// How a target stands, in a few words. All of it is markup.

#include <string>

#include "memscout/report.h"

namespace memscout::output {

/// It was OOM-killed, or died of a leak, within the last hour.
bool died_lately(const TargetReport& target, const Report& report);

/// Its state, which is green only if nothing else is wrong, and any recent death.
std::string status_badges(const TargetReport& target, const Report& report);

/// "grows in steps, no headroom".
std::string status_reasons(const TargetReport& target);

/// "3, the last 2 min ago", with the times of the others in its title. Empty if there was none.
std::string oom_kills_summary(const TargetReport& target, const Report& report);

/// The figures that a person on call wants first, in large type.
std::string key_figures(const TargetReport& target, const Report& report);

}  // namespace memscout::output
