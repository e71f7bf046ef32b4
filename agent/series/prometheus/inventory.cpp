#include "agent/series/prometheus/inventory.h"

#include <algorithm>

#include "memscout/names.h"
#include "memscout/workload.h"

namespace memscout::series {
namespace {

/// A minute holds a scrape or a few, and shorter windows would mostly be empty.
constexpr long kFinestWindowSeconds = 60;
/// The latest hours are always read that finely, so that a leak that has just begun is seen.
constexpr long kRecentSeconds = 3 * 3600;
/// Before them, all containers together get this many windows, which takes about half a minute. But no container gets
/// fewer than 3 days have of 10 minutes.
constexpr long kWindowsInScan = 4'000'000;
constexpr long kFewestOlderWindows = 432;

/// A batch's answer is about 8 MiB, and its URL stays under the 8 KiB that proxies allow.
constexpr long kWindowsInBatch = 300'000;
constexpr long kNameBytesInBatch = 6'000;

long divide_up(long amount, long part) { return (amount + part - 1) / part; }

/// cAdvisor's `id` is the cgroup's path, with the pod's UID in it. Without it, the node's name gives a static pod away.
bool is_of_a_static_pod(const Labels& labels) {
  const auto path = label_value(labels, "id");
  if (const auto pod = path.rfind("pod"); pod != std::string::npos) {
    const auto uid = std::string_view(path).substr(pod + 3);
    return is_static_pod_uid(uid.substr(0, uid.find_first_of("./")));
  }
  return labels.contains("node") && labels.at("pod").ends_with("-" + labels.at("node"));
}

std::vector<Windows> windows_for(long containers, const Scope& scope) {
  const long span = scope.end - scope.start;
  const long affordable = std::max(kWindowsInScan / std::max(containers, 1L), kFewestOlderWindows);
  const long older_length = divide_up(divide_up(span, affordable), kFinestWindowSeconds) * kFinestWindowSeconds;
  const auto ending_at = [](long end, long seconds, long length) {
    const long count = divide_up(seconds, length);
    return Windows{end - count * length, length, count};
  };
  if (older_length == kFinestWindowSeconds) return {ending_at(scope.end, span, kFinestWindowSeconds)};
  const auto recent = ending_at(scope.end, kRecentSeconds, kFinestWindowSeconds);
  return {ending_at(recent.start, span - kRecentSeconds, older_length), recent};
}

}  // namespace

std::string Scope::matchers() const {
  std::string text = R"(container!="",container!="POD")";
  if (!clusters.empty()) text += "," + label_among("cluster", clusters);
  return text;
}

bool is_of_a_container(const Labels& labels, MemoryMetric metric) {
  const auto pod_namespace = label_value(labels, "namespace");
  const auto pod = label_value(labels, "pod");
  const auto container = label_value(labels, "container");
  if (pod_namespace.empty() || pod.empty() || container.empty() || container == "POD") return false;
  // Scraped without honor_labels, all of an agent's series have the labels of its own pod.
  return metric != MemoryMetric::held ||
         label_value(labels, "target") == fmt::format("{}/{}/{}", pod_namespace, pod, container);
}

Result<Inventory> take_inventory(Queries& queries, const Scope& scope) {
  Inventory inventory;
  auto matchers = scope.matchers();
  if (!scope.namespaces.empty()) matchers += "," + label_among("namespace", scope.namespaces);
  for (const auto metric : {MemoryMetric::held, MemoryMetric::rss, MemoryMetric::working_set}) {
    const auto take = [&](const Labels& labels) {
      if (!is_of_a_container(labels, metric) || inventory.pods.size() > kMostScannedPods) return;
      const auto& name = labels.at("pod");
      auto& pod = inventory.pods[{labels.at("namespace"), name}];
      if (pod.base_name.empty()) pod.base_name = pod_base_name(name);
      if (is_of_a_static_pod(labels)) pod.base_name = name;
      pod.containers.emplace(label_value(labels, "cluster"), labels.at("container"));
      pod.metrics.insert(metric);
      inventory.clusters.insert(label_value(labels, "cluster"));
    };
    const auto listed = queries.list(fmt::format("{}{{{}}}", name_of(metric), matchers), scope.start, scope.end, take);
    if (!listed && listed.error().code == E2BIG) {
      return fail("{}; scan fewer pods at a time with --namespace", listed.error().message);
    }
    if (!listed) return tl::unexpected(listed.error());
    if (inventory.pods.size() > kMostScannedPods) {
      return fail("it has more than {} pods; scan fewer at a time with --namespace or --since", kMostScannedPods);
    }
  }
  return inventory;
}

ReadingPlan plan_reading(const Inventory& inventory, const Scope& scope) {
  long containers = 0;
  std::map<PodName, std::vector<const PodName*>> families;  // by namespace and base name
  for (const auto& [name, pod] : inventory.pods) {
    containers += std::ssize(pod.containers);
    families[{name.pod_namespace, pod.base_name}].push_back(&name);
  }
  ReadingPlan plan{.windows = windows_for(containers, scope)};
  long windows = 0;
  for (const auto& part : plan.windows) windows += part.count;

  double room = 0;  // in the last batch, as a part of it
  for (const auto& [family, names] : families) {
    constexpr long kSeparatorBytes = 3;  // '|' in a URL
    long its_windows = 0;
    long name_bytes = std::ssize(family.pod_namespace) + kSeparatorBytes;
    for (const auto* name : names) {
      its_windows += windows * std::ssize(inventory.pods.at(*name).containers);
      name_bytes += std::ssize(name->pod) + kSeparatorBytes;
    }
    const double size = std::max(static_cast<double>(its_windows) / kWindowsInBatch,
                                 static_cast<double>(name_bytes) / kNameBytesInBatch);
    // A family that needs several batches is dealt out among them, so that each gets some pods of every revision.
    const auto needed = std::min(static_cast<std::size_t>(size) + 1, names.size());
    if (size > room) {
      plan.batches.resize(plan.batches.size() + needed);
      room = 1;
    }
    room -= size;
    for (std::size_t index = 0; index < names.size(); ++index) {
      plan.batches[plan.batches.size() - 1 - index % needed].push_back(*names[index]);
    }
  }
  return plan;
}

}  // namespace memscout::series
