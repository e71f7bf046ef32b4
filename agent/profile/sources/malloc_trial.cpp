#include "agent/profile/sources/malloc_trial.h"

#include "agent/base/text.h"
#include "agent/profile/sources/probe_safety.h"

namespace memscout::profile {

std::unique_ptr<MallocTrial> MallocTrial::start(const Tracer& tracer, const std::vector<WatchedProcess*>& processes,
                                                const std::string& target, const ProfileSettings& settings,
                                                const Environment& environment, Notes& notes) {
  constexpr std::size_t kMostProbed = 2;

  const auto refuse = [&](const Process& process, const std::string& reason) {
    notes.insert(fmt::format("malloc was not probed in {}, because {}.", process.command(), reason));
  };
  const auto kernel = ProbedKernel::running();
  std::vector<std::pair<Process*, Allocator>> safe;
  for (auto* watched : processes) {
    const auto status = watched->process().read("status");
    if (!status || watched->denied() || safe.size() == kMostProbed) continue;
    if (const auto hazard = return_probe_hazard(*status, watched->may_have_go_code(), kernel)) {
      refuse(watched->process(), *hazard);
    } else if (auto allocator = find_allocator(watched->process())) {
      safe.emplace_back(&watched->process(), std::move(*allocator));
    } else {
      refuse(watched->process(), "none of its files has a symbol for malloc");
    }
  }
  if (safe.empty()) return nullptr;

  auto probes = MallocProbes::load(tracer);
  if (!probes) {
    const bool denied = probes.error().code == EPERM || probes.error().code == EACCES;
    notes.insert(fmt::format("malloc was not probed: {}.{}", probes.error().message,
                             denied ? " That takes CAP_SYS_ADMIN, which the chart grants with uprobes.enabled." : ""));
    return nullptr;
  }
  const auto limit = settings.uprobe_duration / environment.speedup;
  const auto block_cost = (*probes)->block_cost(safe.front().second).count();
  if (environment.log) {
    environment.log(fmt::format(
        "Probing malloc in {} for up to {}. Each allocation and its free will take about {:.1f} µs longer. The probes "
        "come off if that exceeds {:g}% of one CPU, which is {:.0f} allocations a second.",
        printable(target), format_duration(limit), block_cost * 1e6, 100 * settings.uprobe_slowdown,
        settings.uprobe_slowdown / block_cost));
  }

  auto trial = std::make_unique<MallocTrial>();
  trial->checked_ = Clock::now();
  bool any = false;
  for (const auto& [process, allocator] : safe) {
    const auto attached = (*probes)->attach(process->pid(), allocator);
    if (!attached) {
      refuse(*process, attached.error().message);
      continue;
    }
    any = true;
    if (allocator.misses_operator_new) {
      notes.insert(fmt::format("The malloc probes miss any C++ new in {}: jemalloc's own cannot be probed safely.",
                               process->command()));
    }
  }
  if (!any) return nullptr;
  trial->probes_ = std::move(*probes);
  trial->slowdown_budget_ = settings.uprobe_slowdown;
  trial->started_ = Clock::now();
  trial->ends_ = after(trial->started_, limit);
  return trial;
}

MallocTrial::State MallocTrial::check(Clock::time_point now, Notes& notes) {
  constexpr Seconds kBurst{1};  // the budget of this long may be spent at once
  const auto cost = probes_->cost();
  const Seconds elapsed = now - checked_;
  const auto spent = cost - cost_seen_;
  overdrawn_ = std::max(Seconds(0), overdrawn_ + spent - elapsed * slowdown_budget_);
  cost_seen_ = cost;
  checked_ = now;
  if (overdrawn_ <= kBurst * slowdown_budget_) return now < ends_ ? State::running : State::finished;
  notes.insert(
      fmt::format("The malloc probes came off after {}: they took {:.0f}% of one CPU, and the budget "
                  "(profiling.uprobe_slowdown) is {:g}%.",
                  format_duration(now - started_), 100 * (spent / elapsed), 100 * slowdown_budget_));
  return State::too_slow;
}

}  // namespace memscout::profile
