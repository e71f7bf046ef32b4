#include "agent/daemon/activity/activity_reader.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "agent/daemon/activity/process_looks.h"
#include "agent/host/cgroup/cpu_quota.h"
#include "agent/probes/fault_cost.h"

namespace memscout::daemon {
namespace {

// Each is about half of what a finding needs, so that the readings are there before it holds.
constexpr double kLeastCpusInFaults = 0.002;
constexpr double kLeastStartsPerSecond = 5;
constexpr double kLeastShareOfQuota = 0.25;

/// A target that uses less cannot fill any quota that people set.
constexpr double kLeastCpusForAQuota = 0.02;

/// Load comes in waves, and a rate needs readings at both ends of its window.
constexpr Seconds kStaysBusy = std::chrono::minutes(2);
constexpr Seconds kBetweenSlowReadings = std::chrono::minutes(1);

/// More workers than this in one target are alike, and the oldest stand for all.
constexpr std::size_t kMostProcessesTimed = 128;

std::uint64_t starts_of(const TracedCounts& traced) {
  return traced.threads_by_long_lived.value_or(0) + traced.forks_by_long_lived.value_or(0);
}

/// A transparent huge page counts as the small ones that it stands for.
std::uint64_t pages_faulted(const TargetSample& target) {
  const auto& huge = target.huge_pages;
  return (target.faults ? target.faults->minor : 0) +
         (huge && huge->made ? huge->made->by_faults / huge->page_size : 0);
}

std::vector<ProcessId> long_lived_in(CgroupId target, std::span<const ProcessUse> processes, const CgroupOwners& owners,
                                     double speedup) {
  const Seconds born_by = std::chrono::steady_clock::now().time_since_epoch() - kLongLived / speedup;
  std::vector<ProcessId> ids;
  for (const auto& process : processes) {
    const auto owner = owners.find(process.cgroup);
    if (owner != owners.end() && owner->second == target && process.started <= born_by)
      ids.push_back({process.pid, process.started});
  }
  std::ranges::sort(ids, {}, &ProcessId::started);
  ids.resize(std::min(ids.size(), kMostProcessesTimed));
  return ids;
}

}  // namespace

ActivityReader::ActivityReader(const host::Catalogue& catalogue, probes::Probes& probes)
    : catalogue_(catalogue), probes_(probes), fault_cost_(probes::time_one_fault()) {}

bool ActivityReader::faults_or_starts_much(Seconds elapsed, const TargetSample& target, const Known& known) const {
  const auto faults = static_cast<double>(minus_or_zero(pages_faulted(target), known.faults));
  const auto starts = static_cast<double>(minus_or_zero(starts_of(target.traced), known.starts));
  return faults * fault_cost_ >= kLeastCpusInFaults * elapsed || starts >= kLeastStartsPerSecond * elapsed.count();
}

bool ActivityReader::is_throttled(Time now, Seconds elapsed, const TargetSample& target, Known& known) const {
  const double cpus = target.placement.total_cpu_time() / elapsed;
  const bool uses_much = known.quota && (cpus >= kLeastShareOfQuota * known.quota->cpus || now < known.busy_until);
  if (!uses_much && (cpus < kLeastCpusForAQuota || now < known.quota_due)) return false;
  known.quota_due = now + kBetweenSlowReadings;
  const auto before = std::exchange(known.quota, host::read_cpu_quota(catalogue_.hierarchy(), target.identity.cgroup));
  return before && known.quota && known.quota->throttled_periods > before->throttled_periods;
}

void ActivityReader::describe(CpuActivity& activity, bool forks) {
  const auto& processes = activity.processes;
  if (processes.empty()) return;
  const auto& faulting = *std::ranges::max_element(processes, {}, &ProcessTimes::minor_faults);
  activity.allocator_setting = retention_setting_of(catalogue_.roots().procfs, faulting.id.pid);

  activity.forks_for_clients = false;
  if (!forks) return;
  const auto& parent =
      *std::ranges::max_element(processes, {}, [](const auto& each) { return each.kernel + each.children_kernel; });
  const auto descriptors = probes_.descriptor_piles(parent.id.pid).value_or(PileCounts());
  activity.forks_for_clients =
      std::ranges::any_of(descriptors, [](const auto& pile) { return pile.first.state == "LISTEN"; });
}

void ActivityReader::read(const Moment& now, std::span<const ProcessUse> processes, std::span<TargetSample> targets) {
  const auto elapsed = (now.time - std::exchange(last_pass_, now.time).value_or(now.time)) / now.speedup;
  const auto& procfs = catalogue_.roots().procfs;
  auto earlier = std::exchange(known_, {});
  for (auto& target : targets) {
    const auto id = target.identity.id;
    auto entry = earlier.extract(id);
    const bool has_rates = entry && elapsed > Seconds::zero();
    auto& known = entry ? known_.insert(std::move(entry)).position->second : known_[id];
    const bool throttled = has_rates && is_throttled(now.time, elapsed, target, known);
    if (throttled || (has_rates && faults_or_starts_much(elapsed, target, known)))
      known.busy_until = now.time + kStaysBusy;
    known.faults = pages_faulted(target);
    known.starts = starts_of(target.traced);
    const auto forks = target.traced.forks_by_long_lived.value_or(0);
    const bool forks_much = static_cast<double>(minus_or_zero(forks, std::exchange(known.forks, forks))) >=
                            kLeastStartsPerSecond * elapsed.count();
    if (now.time >= known.busy_until) {
      known.activity.reset();
      continue;
    }

    const auto long_lived = long_lived_in(id, processes, catalogue_.owner_ids(), now.speedup);
    auto activity = known.activity ? *known.activity : CpuActivity{.fault_cost = fault_cost_};
    activity.processes = read_process_times(procfs, long_lived);
    activity.quota = known.quota;
    if (throttled) {
      known.thread_pace.run_if_due(now.time, [&] { activity.runnable = count_runnable_threads(procfs, long_lived); });
    } else {
      activity.runnable.reset();
    }
    if (now.time >= known.description_due || activity.allocator_setting.empty()) {
      describe(activity, forks_much);
      known.description_due = now.time + kBetweenSlowReadings;
    }
    target.activity = known.activity = std::make_shared<const CpuActivity>(std::move(activity));
  }
}

}  // namespace memscout::daemon
