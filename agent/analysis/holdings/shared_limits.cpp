#include "agent/analysis/holdings/shared_limits.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace memscout::analysis {
namespace {

/// Of the default 128 instances this leaves 19, which a few new pods use up.
constexpr double kQuotaRaisedAt = 0.85;
constexpr double kQuotaClearedBelow = 0.75;

double used_share(const UserQuota& quota) {
  return static_cast<double>(quota.used) / static_cast<double>(std::max<std::uint64_t>(quota.limit, 1));
}

std::uint64_t part_of(const UserQuota& quota, const TargetReport& target) {
  const auto found = quota.by_cgroup.find(target.sample.identity.id);
  return target.gone || found == quota.by_cgroup.end() ? 0 : found->second;
}

}  // namespace

void SharedLimits::add_findings(WallTime now, std::span<const UserQuota> quotas, std::span<TargetReport> targets) {
  auto before = std::exchange(since_, {});
  std::vector<const UserQuota*> full;
  for (const auto& quota : quotas) {
    const auto [raised, is_new] = before[quota.setting].try_emplace(quota.user, now);
    if (used_share(quota) < (is_new ? kQuotaRaisedAt : kQuotaClearedBelow)) continue;
    since_[quota.setting].insert(*raised);
    full.push_back(&quota);
  }
  std::ranges::sort(full, std::greater{}, [](const UserQuota* quota) { return used_share(*quota); });

  for (auto& target : targets) {
    const auto shared = std::ranges::find_if(full, [&](const UserQuota* quota) { return part_of(*quota, target) > 0; });
    if (shared == full.end() || target.verdicts.empty()) continue;  // the last is one that is ignored
    const auto& quota = **shared;
    const auto& largest =
        *std::ranges::max_element(targets, {}, [&](const TargetReport& other) { return part_of(quota, other); });
    target.findings.push_back({.figures = SharedLimit{.setting = quota.setting,
                                                      .user = quota.user,
                                                      .used = quota.used,
                                                      .limit = quota.limit,
                                                      .own = part_of(quota, target),
                                                      .largest_holder = largest.sample.identity.name,
                                                      .largest_part = part_of(quota, largest)},
                               .since = since_.at(quota.setting).at(quota.user)});
  }
}

}  // namespace memscout::analysis
