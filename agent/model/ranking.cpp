// The first thing said is what runs out first.

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "memscout/report.h"

namespace memscout {
namespace {

/// A sure leak without a forecast goes after all that runs out within a day, and before the rest.
constexpr Seconds kUnknownTimeLeft = std::chrono::hours(24);

Seconds time_left_for_rank(const Verdict& verdict) {
  if (verdict.state < State::suspect) return Seconds::max();
  if (verdict.shape == Shape::crash_loop) return Seconds::zero();
  if (verdict.exhaustion) return verdict.exhaustion->left;
  return verdict.state == State::leaking ? kUnknownTimeLeft : Seconds::max();
}

/// Less is more urgent.
auto rank_of(const Verdict& verdict) {
  return std::tuple(verdict.state < State::suspect, verdict.explained_by.has_value(), time_left_for_rank(verdict),
                    verdict.state != State::leaking);
}

bool is_stalling(const Finding& finding) {
  return finding.reason() == FindingReason::throttled || finding.reason() == FindingReason::thrashing;
}

auto rank_of(const TargetReport& target) {
  auto rank = target.verdicts.empty() ? rank_of(Verdict()) : rank_of(*worst_verdict(target.verdicts).second);
  // One that stalls at a limit has run out already.
  if (std::ranges::any_of(target.findings, is_stalling)) rank = {false, false, Seconds::zero(), true};
  const bool notable = target.post_mortem || !target.findings.empty() || !target.numa.reasons().empty();
  const auto held = static_cast<std::int64_t>(target.sample.memory ? target.sample.memory->held() : 0);
  return std::tuple(rank, !notable, -held, std::string_view(target.sample.identity.name));
}

}  // namespace

std::vector<ResourceVerdict> verdicts_worst_first(const TargetVerdicts& verdicts) {
  std::vector<ResourceVerdict> all;
  all.reserve(verdicts.size());
  for (const auto& [resource, verdict] : verdicts) all.emplace_back(resource, &verdict);
  std::ranges::stable_sort(all, {}, [](const auto& entry) { return rank_of(*entry.second); });
  return all;
}

ResourceVerdict worst_verdict(const TargetVerdicts& verdicts) {
  const auto worst = std::ranges::min_element(verdicts, {}, [](const auto& entry) { return rank_of(entry.second); });
  return {worst->first, &worst->second};
}

bool is_worse(const TargetReport& one, const TargetReport& other) { return rank_of(one) < rank_of(other); }

std::vector<TargetReport> worst_first(std::vector<TargetReport> targets) {
  // Reports are large, so their positions are sorted and each is moved once.
  std::vector<std::pair<decltype(rank_of(targets.front())), std::size_t>> order;
  order.reserve(targets.size());
  for (const auto& target : targets) order.emplace_back(rank_of(target), order.size());
  std::ranges::sort(order);
  // In place, one cycle of the permutation at a time: a second list would be among the agent's largest allocations.
  for (std::size_t first = 0; first < order.size(); ++first) {
    if (order[first].second == first) continue;
    auto displaced = std::move(targets[first]);
    auto hole = first;
    while (order[hole].second != first) {
      const auto source = std::exchange(order[hole].second, hole);
      targets[hole] = std::move(targets[source]);
      hole = source;
    }
    order[hole].second = hole;
    targets[hole] = std::move(displaced);
  }
  return targets;
}

}  // namespace memscout
