#pragma once

// The verdict on a workload, from the lives of its containers.

#include <string>
#include <vector>

#include "agent/cli/analyze_output.h"
#include "agent/series/prometheus/replicas.h"
#include "memscout/finding.h"

namespace memscout::cli {

/// A workload is as well as the worst of its replicas, whose series and outcome these are.
struct ScannedWorkload : AnalyzedSeries {
  std::string cluster;
  std::string pod;  ///< That replica's latest.
  series::MemoryMetric metric = series::MemoryMetric::rss;
  std::size_t pods = 0;            ///< That the replica has been through.
  std::size_t restarts = 0;        ///< Within those pods.
  std::optional<Finding> finding;  ///< `spikes` or `no_headroom`.
  std::size_t replicas = 1;
  std::size_t replicas_alike = 1;  ///< In the same state as the worst.
  bool running = true;

  [[nodiscard]] bool needs_attention() const { return running && (outcome.verdict.state >= State::suspect || finding); }
};

/// A container without a reading for this long has ended. The kubelet restarts one within 5 minutes.
inline constexpr Seconds kLongestSilence = std::chrono::minutes(20);

ScannedWorkload judge_replica(const series::Replica& replica, const LeakSettings& settings);

/// Adds another replica to a workload's. One that had ended while others went on does not count.
void add_replica(ScannedWorkload& workload, ScannedWorkload replica);

/// Leaks before suspects, each by the time left; then those without headroom, the fullest first; the ended come last.
bool ranks_before(const ScannedWorkload& one, const ScannedWorkload& other);

}  // namespace memscout::cli
