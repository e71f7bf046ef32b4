#include "agent/analysis/numa/numa_judge.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "agent/analysis/kubelet/restart.h"

namespace memscout::analysis {
namespace {

constexpr std::size_t kMostSkewShares = 5;

std::optional<Skew> measure_skew(const NumaNodes& nodes, std::span<const TargetNuma> targets, Bytes min_size) {
  std::vector<std::pair<double, int>> in_use;
  for (const auto& [id, node] : nodes) {
    // A pool of huge pages counts as far as it is taken: its free pages serve nothing else.
    const Bytes huge = minus_or_zero(node.huge_page_bytes(), node.free_huge_pages());
    // A node without CPUs is a slower tier or a device's memory, and is meant to fill last. One that is nearly all
    // free huge pages has too little else to compare.
    if (node.cpus.empty() || node.capacity() + huge <= node.total / 20) continue;
    in_use.emplace_back(static_cast<double>(node.used() + huge) / static_cast<double>(node.capacity() + huge), id);
  }
  if (in_use.size() < 2) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(in_use);
  Skew skew{.ratio = most.first - least.first, .fullest = most.second, .emptiest = least.second};

  for (const auto& target : targets) {
    const auto on = [&](int node) { return target.memory_on({node}).own(); };
    const Bytes surplus = minus_or_zero(on(skew.fullest), on(skew.emptiest));
    if (surplus > 0 && surplus >= min_size) skew.responsible.push_back({target.name, surplus});
  }
  std::ranges::stable_sort(skew.responsible, std::greater{}, &SkewShare::bytes);
  if (skew.responsible.size() > kMostSkewShares) skew.responsible.resize(kMostSkewShares);
  return skew;
}

bool same_node_sizes(const NumaNodes& a, const NumaNodes& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.total == y.second.total &&
           std::ranges::equal(x.second.huge_pages, y.second.huge_pages, [](const auto& p, const auto& q) {
             return p.first == q.first && p.second.total == q.second.total;
           });
  });
}

void name_involved_targets(RestartPrediction& restart, std::span<const TargetSample> targets) {
  for (auto& involved : restart.involved) {
    for (const auto& target : targets) {
      const auto& pod = target.identity.pod;
      if (!pod || target.identity.pod_uid != involved.pod_uid) continue;
      if (involved.container.empty()) involved.target = pod->pod_namespace + "/" + pod->pod;
      if (involved.container == pod->container) involved.target = target.identity.name;
    }
  }
}

}  // namespace

std::optional<RestartPrediction> NumaJudge::follow_restart(const NumaSample& machine) {
  const auto& file = machine.memory_checkpoint;
  if (!file.content) {
    replayed_checkpoint_.reset();
    replayed_ = file.state == CheckpointState::missing ? std::optional(RestartPrediction{}) : std::nullopt;
    return replayed_;
  }
  if (file.content == replayed_checkpoint_ && same_node_sizes(machine.nodes, replayed_nodes_)) return replayed_;

  replayed_checkpoint_ = file.content;
  replayed_nodes_ = machine.nodes;
  auto previous = std::exchange(replayed_, predict_restart(*file.content, machine.nodes));
  // The kubelet saves its nodes and its blocks in two steps, so a file that is newly bad has to be so on two passes.
  const bool worse =
      previous && (replayed_->before_1_32 > previous->before_1_32 || replayed_->since_1_32 > previous->since_1_32);
  return worse ? previous : replayed_;
}

MachineNuma NumaJudge::judge(Time now, const NumaSample& machine, std::span<const TargetSample> targets,
                             std::span<const OomKill> recent_kills) {
  const auto elapsed = std::max(now - previous_pass_.value_or(now), Seconds{0});
  previous_pass_ = now;
  MachineNuma result{.sample = machine};

  auto known = std::exchange(targets_, {});
  result.targets.reserve(targets.size());
  for (const auto& target : targets) {
    const std::pair key(target.identity.id, target.identity.name);
    auto entry = known.extract(key);
    const auto step = entry ? elapsed : Seconds{0};
    if (entry) targets_.insert(std::move(entry));
    result.targets.push_back(targets_[key].measure(machine, target, step));
  }

  result.skew = measure_skew(machine.nodes, result.targets, settings_.min_size);
  const bool skewed_now = result.skew && result.skew->ratio >= settings_.skew_ratio;
  if (skewed_.update(skewed_now ? std::optional(true) : std::nullopt, elapsed, settings_.lasts) && result.skew) {
    result.skew->flagged = true;
    for (const auto& share : result.skew->responsible) {
      std::ranges::find(result.targets, share.target, &TargetNuma::name)->skew_bytes = share.bytes;
    }
  }

  result.restart = follow_restart(machine);
  if (result.restart) name_involved_targets(*result.restart, targets);
  for (const auto& kill : recent_kills) {
    if (kill.bound != Bound::numa_node) continue;
    result.local_oom_kills.push_back(kill);
    const auto cause = std::ranges::find(result.targets, kill.caused_by, &TargetNuma::name);
    if (cause == result.targets.end() || kill.caused_by == kill.target.name) continue;
    if (!cause->caused_kill || cause->caused_kill->time < kill.time)
      cause->caused_kill = {kill.target.name, kill.time, kill.numa_nodes};
  }
  return result;
}

}  // namespace memscout::analysis
