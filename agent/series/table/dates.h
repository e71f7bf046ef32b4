#pragma once

// Dates and times of day, in the spellings that exports use.

#include <optional>
#include <string>
#include <string_view>

#include "agent/series/recording.h"

namespace memscout::series {

inline constexpr std::string_view kUtc = "UTC";

struct Stamp {
  double seconds = 0;  ///< Since 1970 on the clock of `zone`; without a date, since midnight.
  std::string zone;    ///< As it is written, or empty. An offset is already taken off, and makes it UTC.
  bool has_date = true;
  bool has_time_of_day = true;
  std::optional<DateOrder> order;   ///< The one that its spelling proves: "31/01/2025".
  std::optional<double> day_first;  ///< The other reading of "01/02/2025"; `seconds` takes the month first.
};

std::optional<Stamp> parse_stamp(std::string_view cell);

/// The date of a line that has nothing else but ornament, such as "=== Fri Mar 14 09:00:00 UTC 2031 ===", or what
/// `date +%s` prints. A loop writes one before each reading.
std::optional<std::string_view> date_alone_in(std::string_view line);

/// Between 2001 and 2049.
constexpr bool is_recent_unix_time(double seconds) { return seconds >= 1e9 && seconds < 2.5e9; }

}  // namespace memscout::series
