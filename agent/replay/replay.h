#pragma once

#include <optional>
#include <vector>

#include "agent/replay/recording.h"
#include "memscout/verdict.h"

namespace memscout::replay {

struct Outcome {
  Verdict verdict;                                  ///< At the last reading.
  std::vector<std::pair<Time, State>> transitions;  ///< The state at the first reading, then each change.
};

/// Shows the detector one reading after another, as the agent would have.
Outcome replay_series(const Series& series, std::optional<Bytes> limit, const LeakSettings& settings);

/// The series in at most `stretches` equal stretches of time.
Chart chart_of(const Series& series, std::size_t stretches);

}  // namespace memscout::replay
