#include "agent/analysis/findings/rate_meter.h"

#include <algorithm>

namespace memscout::analysis {
namespace {

/// Rates are taken over windows of this length. Under a speedup the second, which is real time, keeps a window longer
/// than the 2 s for which the kernel may put a throttled task to sleep.
constexpr Seconds kRateWindow{20};
constexpr Seconds kLeastRealRateWindow{3};

using Count = std::optional<std::uint64_t>;

std::optional<double> count_rate(Count before, Count after, Seconds real) {
  if (!before || !after) return {};
  return static_cast<double>(minus_or_zero(*after, *before)) / real.count();
}

double time_rate(Seconds before, Seconds after, Seconds real) { return std::max((after - before) / real, 0.0); }

Count allocated_in(const TracedCounts& traced) {
  return traced.allocated ? Count(traced.allocated->local + traced.allocated->remote) : std::nullopt;
}

ProcessRates process_rates(const CpuActivity& before, const CpuActivity& after, Seconds real) {
  ProcessRates sum;
  for (const auto& last : after.processes) {
    const auto first = std::ranges::find(before.processes, last.id, &ProcessTimes::id);
    if (first == before.processes.end()) continue;
    sum.user += time_rate(first->user, last.user, real);
    sum.kernel += time_rate(first->kernel, last.kernel, real);
    sum.minor_faults += *count_rate(first->minor_faults, last.minor_faults, real);
  }
  return sum;
}

std::optional<double> throttled_share(const std::optional<CpuQuota>& before, const std::optional<CpuQuota>& after) {
  if (!before || !after || after->periods <= before->periods) return {};
  return static_cast<double>(minus_or_zero(after->throttled_periods, before->throttled_periods)) /
         static_cast<double>(after->periods - before->periods);
}

}  // namespace

RateMeter::Counts::Counts(const TargetSample& sample)
    : cgroup(sample.identity.id), strain(sample.strain), traced(sample.traced), activity(sample.activity) {
  if (sample.memory) held = sample.memory->held();
  if (sample.huge_pages && sample.huge_pages->made) huge_faulted = sample.huge_pages->made->by_faults;
}

Rates RateMeter::between(const Counts& before, const Counts& after, Seconds real) {
  const auto of_strain = [&](Count Strain::*count) {
    return count_rate(before.strain.*count, after.strain.*count, real);
  };
  const auto of_traced = [&](Count TracedCounts::*count) {
    return count_rate(before.traced.*count, after.traced.*count, real);
  };
  Rates rates{.high_events = of_strain(&Strain::high_events),
              .limit_events = of_strain(&Strain::limit_events),
              .refault_bytes = of_strain(&Strain::refaulted),
              .reclaim_bytes = of_strain(&Strain::reclaimed),
              .major_faults = of_strain(&Strain::major_faults),
              .growth_bytes = count_rate(before.held, after.held, real),
              .allocated_bytes = count_rate(allocated_in(before.traced), allocated_in(after.traced), real),
              .huge_fault_bytes = count_rate(before.huge_faulted, after.huge_faulted, real),
              .hint_faults = of_traced(&TracedCounts::hint_faults),
              .threads_by_long_lived = of_traced(&TracedCounts::threads_by_long_lived),
              .forks_by_long_lived = of_traced(&TracedCounts::forks_by_long_lived)};
  if (before.strain.stalled && after.strain.stalled)
    rates.stall_ratio = std::min(time_rate(*before.strain.stalled, *after.strain.stalled, real), 1.0);
  if (before.traced.stalls && after.traced.stalls) {
    const auto of = [&](Seconds StallTimes::*time) {
      return time_rate(*before.traced.stalls.*time, *after.traced.stalls.*time, real);
    };
    rates.stalls = {of(&StallTimes::limit), of(&StallTimes::direct_reclaim), of(&StallTimes::node_reclaim),
                    of(&StallTimes::compaction)};
  }
  if (before.traced.short_lived_user && after.traced.short_lived_user) {
    rates.short_lived = {time_rate(*before.traced.short_lived_user, *after.traced.short_lived_user, real),
                         time_rate(*before.traced.short_lived_kernel, *after.traced.short_lived_kernel, real)};
  }
  if (before.activity && after.activity) {
    rates.long_lived = process_rates(*before.activity, *after.activity, real);
    rates.throttled_ratio = throttled_share(before.activity->quota, after.activity->quota);
  }
  return rates;
}

void RateMeter::update(const TargetSample& sample, const Moment& now) {
  is_fresh_ = false;
  if (at_start_ && at_start_->cgroup == sample.identity.id && sample.memory) {
    cpu_time_ += sample.placement.total_cpu_time();
    const auto window = now.time - window_start_;
    const auto real = window / now.speedup;
    if (window < kRateWindow || real < kLeastRealRateWindow) return;
    rates_ = between(*at_start_, Counts(sample), real);
    if (cpu_time_ > Seconds::zero()) rates_.cpus = cpu_time_ / real;
    is_fresh_ = true;
  } else {
    rates_ = {};
  }
  at_start_.emplace(sample);
  window_start_ = now.time;
  cpu_time_ = {};
}

}  // namespace memscout::analysis
