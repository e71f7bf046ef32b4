#include "agent/cli/scan/cluster_scan.h"

#include <algorithm>
#include <future>

#include "agent/analysis/leak/constants.h"
#include "agent/base/text.h"
#include "agent/series/table/cells.h"
#include "memscout/names.h"

namespace memscout::cli {
namespace {

/// One batch may hold a pod that the server chokes on. After this many in a row it is the server, and is left alone.
constexpr int kMostFailedBatches = 2;

/// The verdicts so far.
class Ranking {
 public:
  Ranking(const LeakSettings& settings, bool several_clusters)
      : settings_(settings), several_clusters_(several_clusters) {}

  void add(series::LivesByWorkload batch) {
    for (auto& [workload, lives] : batch) {
      if (lives.empty()) silent_.insert(workload);
      for (const auto& replica : series::chain_replicas(std::move(lives), analysis::rule::kLongestOverlap)) {
        add(workload, replica);
      }
    }
    drop_points_of_the_rest();
  }

  void finish(ClusterScan& scan) {
    std::vector<std::string> silent;
    for (const auto& workload : silent_) {
      if (!workloads_.contains(workload)) silent.push_back(workload.name);
    }
    if (!silent.empty()) {
      scan.notes.push_back(fmt::format("left out {}, with no reading above 0", series::first_and_count(silent)));
    }
    if (!ignored_.empty()) {
      scan.notes.push_back("the configuration ignores " + series::first_and_count({ignored_.begin(), ignored_.end()}));
    }
    if (const Seconds age{static_cast<double>(scan.scope.end) - newest_}; age > kLongestSilence && newest_ > 0) {
      scan.notes.push_back(
          fmt::format("the newest reading is {} old, and the time left counts from then", format_duration(age)));
    }
    scan.workloads.reserve(workloads_.size());
    for (auto* workload : ranked()) {
      if (!workload->running) workload->outcome.verdict.exhaustion.reset();
      scan.workloads.push_back(std::move(*workload));
    }
  }

 private:
  void add(const series::WorkloadName& workload, const series::Replica& replica) {
    const auto& name = workload.name;
    const auto target = name.substr(0, name.find('/') + 1) + replica.back().pod + name.substr(name.rfind('/'));
    if (settings_.ignores(target, name)) {
      ignored_.insert(name);
      return;
    }
    auto judged = judge_replica(replica, settings_.for_target(target, name));
    judged.cluster = workload.cluster;
    judged.series.name = several_clusters_ && !workload.cluster.empty()
                             ? fmt::format("{}{{cluster=\"{}\"}}", name, workload.cluster)
                             : name;
    newest_ = std::max(newest_, judged.extent.last.seconds);
    if (const auto known = workloads_.find(workload); known != workloads_.end()) {
      known->second.running = true;  // like the replica, so that the two are compared by their verdicts
      add_replica(known->second, std::move(judged));
    } else {
      workloads_.emplace(workload, std::move(judged));
    }
  }

  std::vector<ScannedWorkload*> ranked() {
    std::vector<ScannedWorkload*> all;
    all.reserve(workloads_.size());
    for (auto& [name, workload] : workloads_) {
      workload.running = Seconds(newest_ - workload.extent.last.seconds) <= kLongestSilence;
      all.push_back(&workload);
    }
    std::ranges::stable_sort(all, [](const auto* one, const auto* other) { return ranks_before(*one, *other); });
    return all;
  }

  /// Only those that may be drawn need their points, which are nearly all of a scan's memory.
  void drop_points_of_the_rest() {
    const auto all = ranked();
    for (std::size_t rank = kMaxPlottedSeries; rank < all.size(); ++rank) {
      if (auto& points = all[rank]->series.points; !points.empty()) points = std::deque<series::Point>();
    }
  }

  const LeakSettings& settings_;
  bool several_clusters_;
  std::map<series::WorkloadName, ScannedWorkload> workloads_;
  std::set<series::WorkloadName> silent_;
  std::set<std::string> ignored_;
  double newest_ = 0;
};

tl::unexpected<Error> nothing_to_scan(const series::Scope& scope, const series::Queries& queries) {
  using series::MemoryMetric;
  const bool narrowed = !scope.namespaces.empty() || !scope.clusters.empty();
  return fail("it has no {}, {} or {} with the labels namespace, pod and container in the last {}; {}",
              name_of(MemoryMetric::rss), name_of(MemoryMetric::working_set), name_of(MemoryMetric::held),
              format_duration(Seconds(scope.end - scope.start)),
              !queries.warnings().empty() ? "it warns: " + *queries.warnings().begin()
              : narrowed                  ? "check --namespace and --cluster"
                                          : "does it scrape the kubelets' /metrics/cadvisor?");
}

void note_empty_namespaces(const std::set<std::string>& asked, const series::Inventory& inventory, ClusterScan& scan) {
  for (const auto& name : asked) {
    const auto first = inventory.pods.lower_bound({name, ""});
    if (first == inventory.pods.end() || first->first.pod_namespace != name) {
      scan.notes.push_back(fmt::format("the namespace {} has no containers", name));
    }
  }
}

}  // namespace

Result<ClusterScan> scan_cluster(series::Ask ask, const series::Scope& scope, const LeakSettings& settings,
                                 const ScanProgress& progress) {
  series::Queries queries(std::move(ask));
  const auto inventory = series::take_inventory(queries, scope);
  if (!inventory) return tl::unexpected(inventory.error());
  if (inventory->pods.empty()) return nothing_to_scan(scope, queries);
  const auto plan = series::plan_reading(*inventory, scope);
  const auto start_reading = [&](std::size_t batch) {
    return std::async(std::launch::async, [&, batch] {
      return series::read_lives(queries, scope, *inventory, plan.windows, plan.batches[batch]);
    });
  };

  ClusterScan scan{.scope = scope, .unread_pods = inventory->pods.size()};
  Ranking ranking(settings, inventory->clusters.size() > 1);
  Error failure;
  int failed_in_a_row = 0;
  std::size_t done = 0;
  progress(done, inventory->pods.size());
  auto reading = start_reading(0);
  for (std::size_t batch = 0; reading.valid(); ++batch) {
    auto lives = reading.get();
    failed_in_a_row = lives ? 0 : failed_in_a_row + 1;
    // The server works on the next batch while this one is judged.
    if (batch + 1 < plan.batches.size() && failed_in_a_row < kMostFailedBatches) reading = start_reading(batch + 1);
    if (lives) {
      ranking.add(std::move(*lives));
      scan.unread_pods -= plan.batches[batch].size();
    } else {
      failure = lives.error();
    }
    progress(done += plan.batches[batch].size(), inventory->pods.size());
  }
  if (scan.unread_pods == inventory->pods.size()) return tl::unexpected(failure);

  if (scan.unread_pods > 0) {
    scan.warnings.push_back(
        fmt::format("{} of {} pods could not be read: {}", scan.unread_pods, inventory->pods.size(), failure.message));
  }
  for (const auto& warning : queries.warnings()) scan.warnings.push_back("Prometheus warns: " + warning);
  note_empty_namespaces(scope.namespaces, *inventory, scan);
  ranking.finish(scan);
  if (scan.workloads.empty() && settings.ignore.empty()) return nothing_to_scan(scope, queries);
  return scan;
}

}  // namespace memscout::cli
