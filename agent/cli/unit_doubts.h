#pragma once
// A file may not say what its numbers count. That only matters where another unit would give another verdict.

#include <functional>

#include "agent/cli/replay.h"
#include "memscout/result.h"

namespace memscout::cli {

using Replay = std::function<Outcome(const series::Series&)>;

/// `outcome` is that of the series in bytes. Fails, asking for --unit, if its values could as well be in a larger unit
/// in which it is more suspect.
Result<void> check_unit_of_values(const series::Series& series, const Outcome& outcome, const Replay& replay);

/// `outcome` is that of the series in seconds. Fails, asking for --time-unit, if it is then too short to judge, and
/// suspect in minutes or hours.
Result<void> check_unit_of_times(const series::Series& series, const Outcome& outcome, const Replay& replay);

/// Whether the series is too small for a process, if its values are bytes.
bool is_tiny(const series::Series& series);

}  // namespace memscout::cli
