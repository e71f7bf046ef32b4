#pragma once

// Moments, as words and charts show them.

#include <cstddef>
#include <string>

#include "memscout/verdict.h"

namespace memscout::output {

/// Whether a time in seconds is large enough to be Unix time, not time since some start.
constexpr bool is_unix_time(double seconds) { return seconds > 3e8; }

/// A Unix time in UTC. `format` is strftime's.
std::string utc_text(double seconds, const char* format);

/// "2025-01-31 12:00:00 UTC" for a Unix time, else "+42 min".
std::string format_moment(double seconds);

/// Whether the point after `point` comes so late that nothing is known in between.
bool gap_follows(const Chart& chart, std::size_t point);

}  // namespace memscout::output
