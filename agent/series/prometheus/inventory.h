#pragma once

// Which pods a Prometheus has memory series of, and in what order and detail they are to be read.

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "agent/series/prometheus/queries.h"

namespace memscout::series {

/// Best first: the agent's held memory, cAdvisor's anonymous memory, and the working set, which includes page cache.
enum class MemoryMetric { held, rss, working_set };
constexpr auto names_of(MemoryMetric /*any*/) {
  return std::to_array<std::string_view>(
      {"memscout_memory_held_bytes", "container_memory_rss", "container_memory_working_set_bytes"});
}

/// What to scan.
struct Scope {
  long start = 0;  ///< Unix seconds, like the next.
  long end = 0;
  std::set<std::string> namespaces;  ///< Empty for all, like the next.
  std::set<std::string> clusters;

  /// Leaves out what is not asked for, and cAdvisor's series for a whole pod and for its pause container.
  [[nodiscard]] std::string matchers() const;
};

struct ListedPod {
  std::string base_name;
  std::set<std::pair<std::string, std::string>> containers;  ///< Each is a cluster and a name.
  std::set<MemoryMetric> metrics;
};

struct Inventory {
  std::map<PodName, ListedPod> pods;
  std::set<std::string> clusters;  ///< Values of the `cluster` label; an empty one stands for none.
};

inline constexpr std::size_t kMostScannedPods = 200'000;

/// Whether these are the labels of a pod's container, in a series of that metric.
bool is_of_a_container(const Labels& labels, MemoryMetric metric);

Result<Inventory> take_inventory(Queries& queries, const Scope& scope);

struct ReadingPlan {
  std::vector<Windows> windows;  ///< Oldest first, and never coarser than those before.

  /// Each is small enough for one request and for memory, and holds whole workloads where they fit.
  std::vector<std::vector<PodName>> batches;
};

ReadingPlan plan_reading(const Inventory& inventory, const Scope& scope);

}  // namespace memscout::series
