#include "agent/series/prometheus/lives.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/series/prometheus/extremes.h"
#include "memscout/names.h"

namespace memscout::series {
namespace {

struct LimitMetric {
  std::string_view name;
  std::string_view matcher;
};

/// Asked in this order, for the containers that have none yet. kube-prometheus-stack drops the first.
constexpr std::array<LimitMetric, 5> kLimitMetrics{{
    {"container_spec_memory_limit_bytes", ""},
    {"kube_pod_container_resource_limits", R"(,resource="memory")"},
    {"kube_pod_init_container_resource_limits", R"(,resource="memory")"},  // a native sidecar's
    {"kube_pod_container_resource_limits_memory_bytes", ""},               // before kube-state-metrics 2
    {"memscout_memory_limit_bytes", ""},
}};

/// Limits seldom change, so they are read in few windows.
constexpr long kLimitWindows = 72;

/// The agent's series is the better one if it is still written, and goes back a day, or half as far as cAdvisor's.
constexpr double kLongEnoughSeconds = 24 * 3600;
constexpr double kStaleSeconds = 20 * 60;

struct ContainerKey {
  PodName pod;
  std::string cluster;
  std::string container;

  auto operator<=>(const ContainerKey&) const = default;
};

using LivesByContainer = std::map<ContainerKey, std::vector<Life>>;

ContainerKey container_key(const Labels& labels) {
  return {{label_value(labels, "namespace"), label_value(labels, "pod")},
          label_value(labels, "cluster"),
          label_value(labels, "container")};
}

/// What changes at each restart, and is the same in every scrape of one run.
std::string run_id(const Labels& labels) { return label_value(labels, labels.contains("id") ? "id" : "name"); }

std::pair<double, double> time_covered(const std::vector<Life>& lives) {
  return {std::ranges::min_element(lives, {}, &Life::start)->start(),
          std::ranges::max_element(lives, {}, &Life::end)->end()};
}

bool covers_enough(const std::vector<Life>& own, const std::vector<Life>& other) {
  const auto [start, end] = time_covered(own);
  const auto [other_start, other_end] = time_covered(other);
  return end >= other_end - kStaleSeconds && end - start >= std::min(kLongEnoughSeconds, (other_end - other_start) / 2);
}

/// The pods of the containers that `wanted` picks.
std::vector<PodName> pods_where(const LivesByContainer& containers, const auto& wanted) {
  std::vector<PodName> pods;
  for (const auto& [key, lives] : containers) {
    if (wanted(key, lives) && (pods.empty() || pods.back() != key.pod)) pods.push_back(key.pod);
  }
  return pods;
}

Result<LivesByContainer> read_metric(Queries& queries, const Scope& scope, MemoryMetric metric,
                                     std::span<const Windows> all_windows, std::span<const PodName> pods) {
  std::map<std::pair<ContainerKey, std::string>, Extremes> runs;
  for (const auto& windows : all_windows) {
    const auto take = [&](const LabelledSeries& series) {
      if (!is_of_a_container(series.labels, metric)) return;
      runs[{container_key(series.labels), run_id(series.labels)}].add(series.points, windows.length);
    };
    for (const auto* function : {"min_over_time", "max_over_time"}) {
      const auto read = queries.read({function, name_of(metric), scope.matchers(), windows}, pods, take);
      if (!read) return tl::unexpected(read.error());
    }
  }
  LivesByContainer containers;
  while (!runs.empty()) {
    auto run = runs.extract(runs.begin());
    const auto& key = run.key().first;
    Life life{printable(key.pod.pod), metric, run.mapped().points()};
    if (!life.points.empty()) containers[key].push_back(std::move(life));
  }
  return containers;
}

/// Each life gets the limit of the window in which it ended. Of two there, as when a pod came back under its name, the
/// higher raises no false alarm.
Result<void> read_limits(Queries& queries, const Scope& scope, const LimitMetric& metric,
                         LivesByContainer& containers) {
  const auto lacks_limit = [](const ContainerKey& /*key*/, const std::vector<Life>& lives) {
    return !std::ranges::all_of(lives, [](const Life& life) { return life.limit.has_value(); });
  };
  std::map<ContainerKey, std::map<double, double>> limits;
  const auto take = [&limits](const LabelledSeries& series) {
    for (const auto& [seconds, bytes] : series.points) {
      auto& limit = limits[container_key(series.labels)][seconds];
      limit = std::max(limit, bytes);
    }
  };
  const long length = (scope.end - scope.start) / kLimitWindows + 1;
  const WindowQuery query{"last_over_time", metric.name, scope.matchers() + std::string(metric.matcher),
                          Windows{scope.end - kLimitWindows * length, length, kLimitWindows}};
  if (auto read = queries.read(query, pods_where(containers, lacks_limit), take); !read) return read;

  for (auto& [key, lives] : containers) {
    const auto found = limits.find(key);
    if (found == limits.end()) continue;
    for (auto& life : lives) {
      auto window = found->second.lower_bound(life.end());
      if (window == found->second.end()) --window;
      if (!life.limit && window->second >= 1) life.limit = static_cast<Bytes>(window->second);  // 0 stands for none
    }
  }
  return {};
}

}  // namespace

Result<LivesByWorkload> read_lives(Queries& queries, const Scope& scope, const Inventory& inventory,
                                   std::span<const Windows> windows, std::span<const PodName> pods) {
  LivesByContainer containers;
  for (const auto& pod : pods) {
    for (const auto& [cluster, container] : inventory.pods.at(pod).containers) containers[{pod, cluster, container}];
  }
  for (const auto metric : {MemoryMetric::rss, MemoryMetric::working_set, MemoryMetric::held}) {
    const auto wanted = [&](const ContainerKey& key, const std::vector<Life>& lives) {
      return inventory.pods.at(key.pod).metrics.contains(metric) && (lives.empty() || metric < lives.front().metric);
    };
    auto read = read_metric(queries, scope, metric, windows, pods_where(containers, wanted));
    if (!read) return tl::unexpected(read.error());
    for (auto& [key, lives] : containers) {
      const auto found = read->find(key);
      if (found == read->end() || !wanted(key, lives)) continue;
      if (lives.empty() || covers_enough(found->second, lives)) lives = std::move(found->second);
    }
  }
  for (const auto& metric : kLimitMetrics) {
    if (const auto read = read_limits(queries, scope, metric, containers); !read) return tl::unexpected(read.error());
  }

  LivesByWorkload workloads;
  for (auto& [key, lives] : containers) {
    const auto name =
        fmt::format("{}/{}/{}", key.pod.pod_namespace, inventory.pods.at(key.pod).base_name, key.container);
    std::ranges::move(lives, std::back_inserter(workloads[{printable(name), printable(key.cluster)}]));
  }
  return workloads;
}

}  // namespace memscout::series
