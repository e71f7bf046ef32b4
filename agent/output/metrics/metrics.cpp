#include "agent/output/metrics/metrics.h"

#include <algorithm>
#include <map>

#include "agent/base/text.h"
#include "agent/output/metrics/families.h"
#include "agent/output/metrics/holdings_metrics.h"
#include "agent/output/metrics/numa_metrics.h"

namespace memscout::output {
namespace {

constexpr Metric kTargetInfo{"target_info", "What a target is, and the workload that it is an instance of."};
constexpr Metric kHeld{"memory_held_bytes", "Memory that reclaim cannot drop: all types but cache."};
constexpr Metric kLimit{"memory_limit_bytes", "The tightest memory limit of the target and its ancestors."};
constexpr Metric kMemory{"memory_bytes", "Memory by type. The types never overlap."};
constexpr Metric kAllocated{"allocated_bytes_total",
                            "User pages allocated, by whether they are on the asking CPU's NUMA node."};
constexpr Metric kPageFaults{"page_faults_total", "Page faults by the kernel's count."};
constexpr Metric kUserFaults{"user_faults_total", "Page faults taken in user mode."};
constexpr Metric kStalled{"memory_stall_seconds_total", "Time in which all its tasks that had work waited for memory."};
constexpr Metric kReclaim{
    "reclaim_seconds_total",
    "Time that its threads spent making room for their allocations, by cause. Absent under a second."};
constexpr Metric kHugetlb{
    "hugetlb_bytes", "Huge pages taken or reserved from the pools. They are in no other series of a target's memory."};
constexpr Metric kFindingCost{"finding_cost_ratio",
                              "What a finding on faults or threads costs, relative to the target's own CPU time."};
constexpr Metric kThreads{"threads", "Live threads."};
constexpr Metric kIdle{"threads_idle", "Live threads that have not run for minutes."};
constexpr Metric kZombies{"zombies", "Processes that have ended and that no parent has waited for."};
constexpr Metric kStarted{"threads_started_total", "Threads started, the first of each process included."};
constexpr Metric kExited{"threads_exited_total", "Threads that have exited."};
constexpr Metric kOomKills{"oom_kills_total", "OOM kills; one for a whole memory.oom.group. Outlives the target."};
constexpr Metric kLastOomKill{"last_oom_kill_timestamp_seconds", "Time of the latest OOM kill. Outlives the target."};
constexpr Metric kLastLeakDeath{"last_leak_death_timestamp_seconds",
                                "Time when a leak last ended the target without an OOM kill. Outlives the target."};
constexpr Metric kLeaking{"leaking", "1 while the target leaks the resource."};
constexpr Metric kLeakCauseInfo{"leak_cause_info",
                                "The holder, type or function that leads a leaking target's growth."};
constexpr Metric kVerdictInfo{"verdict_info", "The detector's state for a resource, and the shape that explains it."};
constexpr Metric kFindingInfo{"finding_info", "1 while something other than a leak is wrong with the target."};
constexpr Metric kGrowth{"memory_growth_bytes_per_second",
                         "Growth of the floor of held memory, while suspect or leaking."};
constexpr Metric kExhaustion{"exhaustion_seconds", "Time until a growing target meets its nearest bound."};
constexpr Metric kProfileWait{"profile_wait_seconds", "How long a suspect has waited for its turn to be profiled."};
constexpr Metric kNumaMemory{"numa_memory_bytes", "Memory on each NUMA node."};
constexpr Metric kPagesMigrated{"numa_pages_migrated_total", "Pages moved by automatic NUMA balancing."};
constexpr Metric kTasksMigrated{"numa_tasks_migrated_total", "Tasks moved by automatic NUMA balancing."};
constexpr Metric kProbeUp{"probe_up", "1 if the probe works."};
constexpr Metric kProbeDuty{"probe_duty_ratio", "The share of time that the probe is attached."};
constexpr Metric kDropped{"dropped_total", "Events that a probe could not count."};
constexpr Metric kBuildInfo{"build_info", "The agent's version."};
constexpr Metric kTargets{"targets", "Live targets that have series."};
constexpr Metric kTargetsLeftOut{"targets_left_out", "The smallest targets, left out because there are too many."};
constexpr Metric kPasses{"passes_total", "Passes over the node's cgroups."};
constexpr Metric kLastPass{"last_pass_timestamp_seconds", "When the readings in this scrape were taken."};
constexpr Metric kConfigApplied{"config_applied", "0 while an edit of the config file is not in force."};
constexpr Metric kLogDropped{"log_lines_dropped_total", "Lines that standard error did not take."};
constexpr Metric kStateSaved{"state_save_ok", "0 while history cannot be saved."};

bool is_exported(Resource resource, const Verdict& verdict) {
  return resource->always_exported || verdict.state >= State::suspect;
}

/// Adds one target's series.
class TargetSeries {
 public:
  TargetSeries(Families& families, const TargetReport& target)
      : families_(families), target_(target), sample_(target.sample) {}

  void add_essentials() {
    if (sample_.memory) add(kHeld, {}, sample_.memory->held());
    add(kLimit, {}, sample_.limit);
    add(kOomKills, {workload()}, sample_.oom_kills);
    if (const auto& death = target_.post_mortem) {
      if (const auto time = death->time_of_last_oom_kill())
        add(kLastOomKill, {workload()}, time->time_since_epoch().count());
      if (death->ran_out) add(kLastLeakDeath, {workload()}, death->kill.time.time_since_epoch().count());
    }
    if (const auto& wait = target_.profile_wait) add(kProfileWait, {}, wait->count());
    add(kHugetlb, {}, sample_.hugetlb);
    for (const auto& finding : target_.findings) {
      add(kFindingInfo, {workload(), {"reason", name_of(finding.reason())}}, 1);
      add(kFindingCost, {{"reason", name_of(finding.reason())}}, finding.cost_ratio());
    }
    if (target_.verdicts.empty()) return;

    std::map<Bound, Seconds> soonest;  // threads and processes share a bound
    for (const auto& [resource, verdict] : target_.verdicts) {
      if (!is_exported(resource, verdict)) continue;
      add(kLeaking, {workload(), {"resource", name_of(resource)}}, verdict.state == State::leaking);
      if (!verdict.exhaustion) continue;
      const auto [bound, left] = *verdict.exhaustion;
      auto& kept = soonest.try_emplace(bound, left).first->second;
      kept = std::min(kept, left);
    }
    for (const auto& [bound, left] : soonest) add(kExhaustion, {{"bound", name_of(bound)}}, left.count());
    if (const auto& growth = target_.verdicts.at(Resource::memory).growth) add(kGrowth, {}, growth->per_second);
  }

  void add_cause() {
    // A C++ template's name can run to kilobytes, and some Prometheus services refuse a scrape for one long label.
    constexpr std::size_t kLongestName = 160;
    const auto* cause = cause_of_alarm(target_);
    if (cause == nullptr) return;
    add(kLeakCauseInfo,
        {workload(),
         {"resource", name_of(cause->resource)},
         {"kind", cause->kind},
         {"name", cut_end(cause->name, kLongestName)}},
        1);
  }

  void add_info() {
    add(kTargetInfo, {{"kind", sample_.identity.kind}, {"cgroup", sample_.identity.cgroup}, workload()}, 1);
  }

  void add_details() {
    add_memory();
    add_activity();
    if (target_.verdicts.empty()) return;
    for (const auto& [resource, verdict] : target_.verdicts) {
      if (!is_exported(resource, verdict)) continue;
      add(kVerdictInfo,
          {{"resource", name_of(resource)}, {"state", name_of(verdict.state)}, {"shape", name_of(verdict.shape)}}, 1);
    }
  }

 private:
  void add_memory() {
    if (const auto& memory = sample_.memory) {
      add(kMemory, {{"type", "anon"}}, memory->anon);
      add(kMemory, {{"type", "shmem"}}, memory->shmem);
      add(kMemory, {{"type", "kernel"}}, memory->kernel);
      add(kMemory, {{"type", "swap"}}, memory->swap);
      add(kMemory, {{"type", "cache"}}, memory->cache);
    }
    for (const auto& [node, bytes] : sample_.placement.memory) {
      add(kNumaMemory, {{"numa_node", std::to_string(node)}, {"type", "anon"}}, bytes.anon);
      add(kNumaMemory, {{"numa_node", std::to_string(node)}, {"type", "file"}}, bytes.file);
      if (sample_.hugetlb)
        add(kNumaMemory, {{"numa_node", std::to_string(node)}, {"type", "huge_pages"}}, bytes.huge_pages);
    }
  }

  void add_activity() {
    if (const auto& faults = sample_.faults) {
      add(kPageFaults, {{"type", "minor"}}, faults->minor);
      add(kPageFaults, {{"type", "major"}}, faults->major);
    }
    if (const auto& stalled = sample_.strain.stalled) add(kStalled, {}, stalled->count());
    if (const auto& tasks = sample_.tasks) {
      add(kThreads, {}, tasks->threads);
      add(kIdle, {}, tasks->idle);
      add(kZombies, {}, tasks->zombies);
    }
    const auto& traced = sample_.traced;
    if (traced.allocated) {
      add(kAllocated, {{"locality", "local"}}, traced.allocated->local);
      add(kAllocated, {{"locality", "remote"}}, traced.allocated->remote);
    }
    if (traced.stalls) add_stalls(*traced.stalls);
    add(kUserFaults, {}, traced.user_faults);
    add(kStarted, {}, traced.threads_started);
    add(kExited, {}, traced.threads_exited);
    add(kPagesMigrated, {}, traced.pages_migrated);
    add(kTasksMigrated, {}, traced.tasks_migrated);
  }

  void add_stalls(const StallTimes& stalls) {
    for (const auto& [cause, time] : {std::pair{"limit", stalls.limit},
                                      {"direct_reclaim", stalls.direct_reclaim},
                                      {"node_reclaim", stalls.node_reclaim},
                                      {"compaction", stalls.compaction}}) {
      if (time >= StallTimes::kLeastNotable) add(kReclaim, {{"cause", cause}}, time.count());
    }
  }

  template <typename Number>
  void add(const Metric& metric, Labels labels, const Number& value) {
    families_.add(metric, sample_.identity, labels, std::optional(value));
  }

  [[nodiscard]] Label workload() const { return {"workload", sample_.identity.workload}; }

  Families& families_;
  const TargetReport& target_;
  const TargetSample& sample_;
};

void add_agent_series(Families& families, const Report& report) {
  for (const auto& probe : report.probes) {
    families.add(kProbeUp, {{"probe", probe.name}}, probe.problem ? 0 : 1);
    if (probe.duty) families.add(kProbeDuty, {{"probe", probe.name}}, *probe.duty);
    for (const auto& [reason, count] : probe.dropped) {
      families.add(kDropped, {{"probe", probe.name}, {"reason", reason}}, static_cast<double>(count));
    }
  }
  families.add(kBuildInfo, {{"version", report.version}}, 1);
  families.add(kTargets, {}, static_cast<double>(std::ranges::count(report.targets, false, &TargetReport::gone)));
  families.add(kTargetsLeftOut, {}, static_cast<double>(report.targets_left_out));
  families.add(kPasses, {}, static_cast<double>(report.passes));
  families.add(kLastPass, {}, report.time.time_since_epoch().count());
  families.add(kLogDropped, {}, static_cast<double>(report.log_lines_dropped));
  families.add(kStateSaved, {}, report.state_problem ? 0 : 1);
  families.add(kConfigApplied, {}, report.config_problem ? 0 : 1);
}

}  // namespace

Scraper::Scraper(MetricsLevel level, bool with_causes)
    : level_(level), with_causes_(with_causes), families_(std::make_unique<Families>()) {}

Scraper::~Scraper() = default;

std::string Scraper::scrape(const Report& report) {
  auto& families = *families_;
  for (const auto& target : report.targets) {
    TargetSeries series(families, target);
    series.add_essentials();
    if (with_causes_) series.add_cause();
    if (target.gone) continue;
    series.add_info();
    add_holdings_metrics(families, target);
    if (level_ == MetricsLevel::full) series.add_details();
    add_numa_metrics(families, target.sample.identity, target.numa, level_);
  }
  add_numa_metrics(families, report.numa);
  add_node_metrics(families, report.node_itself);
  add_agent_series(families, report);
  return families.finish_scrape();
}

}  // namespace memscout::output
