#include "agent/analysis/findings/huge_page_bloat.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace memscout::analysis {
namespace {

/// Less than both of these is a fair price for faster address translation.
constexpr double kLeastBloatBytes = 32 * kMiB;
constexpr double kLeastBloatShare = 0.1;

/// A program can grow into what was filled in without a fault, and so unseen.
constexpr Seconds kBloatIsKnownFor = std::chrono::hours(24);

double signed_change(std::uint64_t before, std::uint64_t after) {
  return static_cast<double>(after) - static_cast<double>(before);
}

}  // namespace

void HugePageBloatRule::account(const Reading& before, const Reading& after, Time now) {
  const double faults = signed_change(before.faults, after.faults);
  // cgroup v1 has neither count: there any fault may have brought a huge page, and any other new one was collapsed.
  double touched = faults * static_cast<double>(after.huge.huge_page_size);
  double collapsed = signed_change(before.huge.held, after.huge.held);
  if (before.huge.made && after.huge.made) {
    touched = faults * static_cast<double>(after.huge.page_size) +
              signed_change(before.huge.made->by_faults, after.huge.made->by_faults);
    collapsed = signed_change(before.huge.made->by_collapse, after.huge.made->by_collapse);
  }
  unexplained_ = std::max(unexplained_ + signed_change(before.anon, after.anon) - touched, 0.0);
  const double filled = std::clamp(collapsed, 0.0, unexplained_);
  unexplained_ -= filled;
  if (now - last_filled_ > kBloatIsKnownFor) bloat_ = 0;
  if (filled > 0) last_filled_ = now;
  bloat_ = std::min(bloat_ + filled, static_cast<double>(after.huge.held));
}

std::optional<FindingFigures> HugePageBloatRule::look(const TargetReport& target, const Pass& now) {
  const auto& sample = target.sample;
  if (!sample.memory || !sample.faults || !sample.huge_pages) return {};
  const Reading reading{sample.memory->anon + sample.memory->swap.value_or(0), sample.faults->total(),
                        *sample.huge_pages};
  if (std::exchange(cgroup_, sample.identity.id) != sample.identity.id) {
    unexplained_ = bloat_ = 0;
  } else {
    account(last_.value_or(reading), reading, now.time);
  }
  last_ = reading;
  if (bloat_ < std::max(kLeastBloatBytes, kLeastBloatShare * static_cast<double>(sample.memory->held()))) return {};
  return HugePageBloat{static_cast<Bytes>(bloat_), reading.huge.held};
}

}  // namespace memscout::analysis
