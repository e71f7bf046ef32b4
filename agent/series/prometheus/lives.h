#pragma once

// The memory of each container from its start to its end, with its limit.

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/series/prometheus/inventory.h"

namespace memscout::series {

/// One run of one container. Where the series does not tell restarts apart, all its runs in one pod.
struct Life {
  std::string pod;
  MemoryMetric metric = MemoryMetric::rss;
  std::deque<Point> points;  ///< Not empty, oldest first, at distinct times.
  std::optional<Bytes> limit;

  [[nodiscard]] double start() const { return points.front().seconds; }
  [[nodiscard]] double end() const { return points.back().seconds; }
};

struct WorkloadName {
  std::string name;  ///< namespace/name/container
  std::string cluster;

  auto operator<=>(const WorkloadName&) const = default;
};

/// A workload that was listed and has no reading above zero has no lives.
using LivesByWorkload = std::map<WorkloadName, std::vector<Life>>;

Result<LivesByWorkload> read_lives(Queries& queries, const Scope& scope, const Inventory& inventory,
                                   std::span<const Windows> windows, std::span<const PodName> pods);

}  // namespace memscout::series
