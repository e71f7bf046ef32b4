#include "agent/analysis/findings/cpu_costs.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace memscout::analysis {
namespace {

/// Whatever its share, less than this many CPUs is not worth anyone's time.
constexpr double kLeastCostlyCpus = 0.005;

/// Healthy servers in collected languages spend up to a tenth of their time on faults.
constexpr double kLeastShareInFaults = 0.2;
/// Beyond this share of what it faults in, it is filling its memory and not giving it back.
constexpr double kMostShareKept = 0.1;
/// A huge page has to be cleared like the small ones that it stands for, which is this share of what they cost.
constexpr double kCostOfClearing = 0.2;
/// About how many faults a process takes for each thread that it starts, and for its own pages after each fork.
constexpr double kFaultsPerThread = 8;
constexpr double kFaultsPerFork = 200;

/// A pool that grows and shrinks with its load starts fewer.
constexpr double kLeastChurnPerSecond = 10;
constexpr double kLeastShareInKernel = 0.5;
/// In the cost of a fault, ten times what it takes to start and end one. With more kernel time than that for each, the
/// time goes to their work.
constexpr double kMostCostOfAThread = 400;
constexpr double kMostCostOfAProcess = 4000;

/// Twice the quota is a common and harmless size for a pool.
constexpr double kLeastThreadsPerCpu = 4;
constexpr double kLeastThrottledShare = 0.25;
constexpr double kWeightOfOneCount = 0.2;

/// Of its CPU time, and of a second in each second.
constexpr double kLeastShareInCompaction = 0.1;
constexpr double kLeastCompaction = 0.01;

/// The faults that brought in fresh memory, in small pages a second.
double allocating_faults(const Rates& rates, double page_size) {
  const double faults = std::max(rates.long_lived->minor_faults - rates.hint_faults.value_or(0), 0.0);
  // A fault that maps a page of a file, or of shared memory, allocates nothing.
  return rates.allocated_bytes ? std::min(faults, *rates.allocated_bytes / page_size) : faults;
}

std::optional<ThreadChurn> churn_of(double starts, double kernel, double user, Seconds most_for_each) {
  if (starts < kLeastChurnPerSecond || kernel < kLeastCostlyCpus || kernel / starts > most_for_each.count()) return {};
  const double share = kernel / (kernel + user);
  if (share < kLeastShareInKernel) return {};
  return ThreadChurn{.starts_per_second = starts, .cost_ratio = share};
}

}  // namespace

std::string NamedCode::follow(const TargetReport& target, const Pass& now, std::string BusyCode::*kind) {
  constexpr Seconds kLongestGap = std::chrono::minutes(5);  // after that, it is another storm
  if (now.time - std::exchange(last_seen_, now.time).value_or(now.time) > kLongestGap) name_.clear();
  const auto& target_name = target.sample.identity.name;
  if (name_.empty() && now.busy_code != nullptr && now.busy_code->contains(target_name))
    name_ = now.busy_code->at(target_name).*kind;
  return name_;
}

std::optional<FindingFigures> FaultStormRule::look(const TargetReport& target, const Pass& now) {
  const auto& rates = now.meter->rates();
  const auto& activity = target.sample.activity;
  if (!activity || !rates.long_lived || !rates.cpus) return {};
  const auto page_size = static_cast<double>(now.machine != nullptr ? now.machine->page_size : NumaSample().page_size);
  const double faults = allocating_faults(rates, page_size);
  const double huge = rates.huge_fault_bytes.value_or(0) / page_size;
  const double for_starts = kFaultsPerThread * rates.threads_by_long_lived.value_or(0) +
                            kFaultsPerFork * rates.forks_by_long_lived.value_or(0);
  const bool grows = rates.growth_bytes > kMostShareKept * (faults + huge) * page_size;
  if (grows || for_starts > faults + huge) return {};

  const double cpus =
      std::min(rates.long_lived->kernel, (faults + kCostOfClearing * huge) * activity->fault_cost.count());
  if (cpus < std::max(kLeastCostlyCpus, kLeastShareInFaults * *rates.cpus)) return {};
  return FaultStorm{faults, std::min(cpus / *rates.cpus, 1.0), activity->allocator_setting,
                    code_.follow(target, now, &BusyCode::faulting)};
}

std::optional<FindingFigures> ThreadChurnRule::look(const TargetReport& target, const Pass& now) {
  const auto& rates = now.meter->rates();
  const auto& activity = target.sample.activity;
  if (!activity || !rates.long_lived) return {};
  const auto& times = *rates.long_lived;
  auto churn = churn_of(rates.threads_by_long_lived.value_or(0), times.kernel, times.user,
                        kMostCostOfAThread * activity->fault_cost);
  // A shell and a build tool fork because running programs is their work. They have no clients.
  if (!churn && activity->forks_for_clients && rates.short_lived) {
    churn = churn_of(rates.forks_by_long_lived.value_or(0), times.kernel + rates.short_lived->kernel,
                     times.user + rates.short_lived->user, kMostCostOfAProcess * activity->fault_cost);
    if (churn) churn->of_processes = true;
  }
  if (churn) churn->code = code_.follow(target, now, &BusyCode::starting);
  return churn;
}

std::optional<FindingFigures> OversizedPoolRule::look(const TargetReport& target, const Pass& now) {
  const auto& rates = now.meter->rates();
  const auto& activity = target.sample.activity;
  const auto runnable = activity ? activity->runnable.value_or(RunnableThreads()) : RunnableThreads();
  busy_threads_ += kWeightOfOneCount * (runnable.count - busy_threads_);
  if (runnable.count > 0 && runnable.count >= busy_threads_) last_busy_ = runnable;
  if (!activity || !activity->quota || !rates.cpus || !(rates.throttled_ratio >= kLeastThrottledShare)) return {};
  const double quota = activity->quota->cpus;
  if (busy_threads_ < kLeastThreadsPerCpu * std::ceil(quota)) return {};
  return OversizedPool{busy_threads_,          quota,
                       *rates.throttled_ratio, std::max(busy_threads_ / *rates.cpus - 1, 0.0),
                       last_busy_.name,        last_busy_.setting};
}

std::optional<CompactionStalls> find_compaction_stalls(const TargetReport& /*target*/, const Pass& now) {
  const auto& rates = now.meter->rates();
  if (!rates.stalls) return {};
  const double stalled = rates.stalls->compaction;
  if (stalled < std::max(kLeastCompaction, kLeastShareInCompaction * rates.cpus.value_or(1))) return {};
  return CompactionStalls{stalled, rates.cpus ? std::optional(std::min(stalled / *rates.cpus, 1.0)) : std::nullopt};
}

}  // namespace memscout::analysis
