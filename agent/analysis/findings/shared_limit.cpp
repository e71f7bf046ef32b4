#include "agent/analysis/findings/shared_limit.h"

#include <algorithm>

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

std::optional<FindingFigures> SharedLimitRule::look(const TargetReport& target, const Pass& now) {
  const UserQuota* fullest = nullptr;
  double least_share = is_raised_ ? kQuotaClearedBelow : kQuotaRaisedAt;
  for (const auto& quota : now.quotas) {
    if (used_share(quota) < least_share || part_of(quota, target) == 0) continue;
    least_share = used_share(quota);
    fullest = &quota;
  }
  is_raised_ = fullest != nullptr;
  if (!is_raised_) return {};
  const auto& largest =
      *std::ranges::max_element(now.targets, {}, [&](const TargetReport& other) { return part_of(*fullest, other); });
  return SharedLimit{.setting = fullest->setting,
                     .user = fullest->user,
                     .used = fullest->used,
                     .limit = fullest->limit,
                     .own = part_of(*fullest, target),
                     .largest_holder = largest.sample.identity.name,
                     .largest_part = part_of(*fullest, largest)};
}

}  // namespace memscout::analysis
