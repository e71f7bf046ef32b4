#pragma once

#include <optional>
#include <vector>

#include "agent/series/recording.h"
#include "memscout/verdict.h"

namespace memscout::cli {

struct Outcome {
  Verdict verdict;                                      ///< At the last reading.
  std::vector<std::pair<WallTime, State>> transitions;  ///< The state at the first reading, then each change.
};

/// Shows the detector one reading after another, as the agent would have.
Outcome replay_series(const series::Series& series, std::optional<Bytes> limit, const LeakSettings& settings);

/// The series in at most `stretches` equal stretches of time.
Chart chart_of(const series::Series& series, std::size_t stretches);

}  // namespace memscout::cli
