#pragma once

#include <vector>

#include "memscout/event.h"

namespace memscout::daemon {

/// An event for each problem, verdict, limit and finding that differs between two reports.
std::vector<Event> changes_between(const Report& before, const Report& after);

}  // namespace memscout::daemon
