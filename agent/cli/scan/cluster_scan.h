#pragma once

// Reads and judges all that a Prometheus knows, a batch of pods at a time.

#include <functional>
#include <string>
#include <vector>

#include "agent/cli/scan/scanned_workload.h"

namespace memscout::cli {

struct ClusterScan {
  series::Scope scope;
  std::vector<ScannedWorkload> workloads;  ///< Worst first. Only the first kMaxPlottedSeries keep their points.
  std::vector<std::string> notes;          ///< What was left out on purpose, or should be known.
  std::vector<std::string> warnings;       ///< Why the answer may be partial.
  std::size_t unread_pods = 0;
};

using ScanProgress = std::function<void(std::size_t pods_done, std::size_t pods)>;

/// Fails if nothing could be read. It calls `ask` from another thread, but never from two at once.
Result<ClusterScan> scan_cluster(series::Ask ask, const series::Scope& scope, const LeakSettings& settings,
                                 const ScanProgress& progress);

}  // namespace memscout::cli
