// Evidence `allocations`: one time-limited use of malloc probes on a target.

#include <algorithm>

#include "agent/base/text.h"
#include "agent/profile/source.h"
#include "agent/profile/sources/malloc_probes.h"
#include "agent/profile/sources/probe_safety.h"

namespace memscout::profile {
namespace {

class AllocationSource final : public EvidenceSource {
 public:
  AllocationSource(const Inquiry& inquiry, std::unique_ptr<MallocProbes> probes, Clock::time_point attaching,
                   Seconds limit)
      : inquiry_(inquiry), probes_(std::move(probes)), checked_(attaching), ends_(after(started_, limit)) {
    inquiry_.stacks.follow(STREAM_ALLOCATIONS, [this](WatchedProcess& watched) -> StackSampler::HeldAmount {
      return [this, pid = watched.process().pid()](std::uint64_t address, HeldSample&) {
        return probes_->live_bytes(pid, address);
      };
    });
  }

  void tick(Clock::time_point now) override {
    if (!probes_) return;
    const bool too_slow = is_overdrawn(now);
    if (!too_slow && now < ends_) return;
    last_ = tally(now, inquiry_.notes);
    if (last_ && too_slow) last_->doubt = "the probes came off too soon to tell a leak from memory in passing use";
    inquiry_.stacks.drop(STREAM_ALLOCATIONS);
    probes_.reset();
  }

  std::optional<StackSet> report(Draft& draft) override { return probes_ ? tally(draft.now, draft.notes) : last_; }

 private:
  bool is_overdrawn(Clock::time_point now) {
    constexpr Seconds kBurst{1};  // the budget of this long may be spent at once
    const auto budget = inquiry_.bench.settings.uprobe_slowdown;
    const auto cost = probes_->cost();
    const Seconds elapsed = now - std::exchange(checked_, now);
    const auto spent = cost - std::exchange(cost_seen_, cost);
    overdrawn_ = std::max(Seconds(0), overdrawn_ + spent - elapsed * budget);
    if (overdrawn_ <= kBurst * budget) return false;
    inquiry_.notes.insert(
        fmt::format("The malloc probes came off after {}: they took {:.0f}% of one CPU, and the budget "
                    "(profiling.uprobe_slowdown) is {:g}%.",
                    format_duration(now - started_), 100 * (spent / elapsed), 100 * budget));
    return true;
  }

  std::optional<StackSet> tally(Clock::time_point now, Notes& notes) {
    auto set = inquiry_.stacks.tally({STREAM_ALLOCATIONS}, inquiry_.processes.readable(), started_, now);
    if (set) return set;
    notes.insert(fmt::format(
        "The malloc probes found nothing in {}, because {}.", format_duration(now - started_),
        probes_->workload_hits() == 0
            ? "malloc was never called: the program was idle, or takes its memory in another way"
            : "every sampled block was freed again: what grows is too slow to show in that time, or does not come "
              "from malloc"));
    return std::nullopt;
  }

  Inquiry inquiry_;
  std::unique_ptr<MallocProbes> probes_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point checked_;
  Clock::time_point ends_;
  Seconds cost_seen_{};
  Seconds overdrawn_{};
  std::optional<StackSet> last_;  ///< As it was when the probes came off.
};

void note_not_probed(Notes& notes, const Process& process, const std::string& reason) {
  notes.insert(fmt::format("malloc was not probed in {}, because {}.", process.command(), reason));
}

std::vector<std::pair<Process*, Allocator>> allocators_safe_to_probe(const Inquiry& inquiry) {
  constexpr std::size_t kMostProbed = 2;
  const auto kernel = ProbedKernel::running();
  std::vector<std::pair<Process*, Allocator>> safe;
  for (auto* watched : inquiry.processes.readable()) {
    auto& process = watched->process();
    const auto status = process.handle().status();
    if (!status || safe.size() == kMostProbed || !process.refresh_map()) continue;
    if (!process.map_has_all_code()) continue;  // Go code, which a return probe would crash, cannot be ruled out
    auto hazard = go_hazard(process);
    if (!hazard) hazard = return_probe_hazard(*status, kernel);
    if (hazard) {
      note_not_probed(inquiry.notes, process, *hazard);
    } else if (auto allocator = find_allocator(process)) {
      safe.emplace_back(&process, std::move(*allocator));
    } else {
      note_not_probed(inquiry.notes, process, "none of its files has a symbol for malloc");
    }
  }
  return safe;
}

std::unique_ptr<EvidenceSource> start_allocations(const Inquiry& inquiry) {
  const auto& settings = inquiry.bench.settings;
  const auto& environment = inquiry.bench.environment;
  if (!settings.uprobes || !inquiry.suspect.resources.contains(Resource::memory) || !inquiry.stacks.connect()) {
    return nullptr;
  }
  const auto safe = allocators_safe_to_probe(inquiry);
  if (safe.empty()) return nullptr;

  auto probes = MallocProbes::load(inquiry.bench.tracer);
  if (!probes) {
    const bool denied = probes.error().denied();
    inquiry.notes.insert(
        fmt::format("malloc was not probed: {}.{}", probes.error().message,
                    denied ? " That takes CAP_SYS_ADMIN, which the chart grants with uprobes.enabled." : ""));
    return nullptr;
  }
  const auto limit = settings.uprobe_duration / environment.speedup;
  const auto block_cost = (*probes)->block_cost(safe.front().second).count();
  if (environment.log) {
    environment.log(fmt::format(
        "Probing malloc in {} for up to {}. Each allocation and its free will take about {:.1f} µs longer. The probes "
        "come off if that exceeds {:g}% of one CPU, which is {:.0f} allocations a second.",
        printable(inquiry.suspect.name), format_duration(limit), block_cost * 1e6, 100 * settings.uprobe_slowdown,
        settings.uprobe_slowdown / block_cost));
  }

  const auto attaching = Clock::now();
  bool any = false;
  for (const auto& [process, allocator] : safe) {
    const auto attached = (*probes)->attach(process->pid(), allocator);
    if (!attached) {
      note_not_probed(inquiry.notes, *process, attached.error().message);
      continue;
    }
    any = true;
    if (allocator.misses_operator_new) {
      inquiry.notes.insert(fmt::format(
          "The malloc probes miss any C++ new in {}: jemalloc's own cannot be probed safely.", process->command()));
    }
  }
  return any ? std::make_unique<AllocationSource>(inquiry, std::move(*probes), attaching, limit) : nullptr;
}

}  // namespace

SourceRow allocations_row() {
  return {.kind = {.name = "allocations",
                   .title = "Memory not yet freed, by where it was allocated",
                   .clause = "the growth was allocated by",
                   .basis = "malloc probes"},
          .start = start_allocations};
}

}  // namespace memscout::profile
