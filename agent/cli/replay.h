#pragma once

#include <optional>
#include <vector>

#include "agent/analysis/leak/series_detector.h"
#include "agent/series/recording.h"
#include "memscout/verdict.h"

namespace memscout::cli {

struct Outcome {
  Verdict verdict;                                      ///< At the last reading.
  std::vector<std::pair<WallTime, State>> transitions;  ///< The state at the first reading, then each change.
};

/// Shows the detector one reading after another, as the agent would have.
class Replayer {
 public:
  explicit Replayer(const LeakSettings& settings) : detector_(settings) {}

  void play(const std::deque<series::Point>& points, std::optional<Bytes> limit);

  /// The next readings are of a new instance.
  void restart(double seconds, bool killed) { detector_.restart(Time(Seconds(seconds)), killed); }

  [[nodiscard]] State state() const { return detector_.verdict().state; }
  [[nodiscard]] Outcome outcome() const;

 private:
  analysis::SeriesDetector detector_;
  std::vector<std::pair<WallTime, State>> transitions_;
};

Outcome replay_series(const series::Series& series, std::optional<Bytes> limit, const LeakSettings& settings);

/// The series in at most `stretches` equal stretches of time.
Chart chart_of(const series::Series& series, std::size_t stretches);

}  // namespace memscout::cli
