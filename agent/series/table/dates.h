#pragma once

// Dates and times of day, in the spellings that exports use.

#include <optional>
#include <string_view>

#include "agent/series/recording.h"

namespace memscout::series {

struct Stamp {
  double seconds = 0;  ///< Unix time, taking UTC where no zone is given; without a date, since midnight.
  bool has_date = true;
  bool has_time_of_day = true;
  std::optional<DateOrder> order;   ///< The one that its spelling proves: "31/01/2025".
  std::optional<double> day_first;  ///< The other reading of "01/02/2025"; `seconds` takes the month first.
};

std::optional<Stamp> parse_stamp(std::string_view cell);

}  // namespace memscout::series
