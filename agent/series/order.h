#pragma once

#include "agent/series/recording.h"

namespace memscout::series {

/// Puts the oldest first, keeps the first reading of each time, and leaves out the few whose time is surely wrong.
/// Fails if the series is several mixed together.
Result<void> put_in_order(Series& series, std::vector<std::string>& notes);

}  // namespace memscout::series
