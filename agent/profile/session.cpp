// A session's gathering. Its report is in session_report.cpp.

#include "agent/profile/session.h"

#include <algorithm>

#include "agent/base/files.h"

namespace memscout::profile {
namespace {

constexpr std::size_t kMostProcessesAtStart = 24;
constexpr std::size_t kMostProcesses = 32;
constexpr std::size_t kMostHeldSamples = 2048;
constexpr unsigned kLeastAllocationShift = 15;  // a sample for every 32 KiB
constexpr Seconds kCheckInterval{0.25};

std::set<int> pids_in(const std::vector<std::string>& cgroup_folders) {
  constexpr std::size_t kMostPids = 2048;
  std::set<int> pids;
  for (const auto& folder : cgroup_folders) {
    const auto text = read_file(folder + "/cgroup.procs").value_or("");
    for (std::string_view rest = text; !rest.empty() && pids.size() < kMostPids;) {
      if (const auto pid = parse_number(take_until(rest, '\n'))) pids.insert(static_cast<int>(*pid));
    }
  }
  return pids;
}

std::vector<int> largest_first(const std::filesystem::path& procfs, const std::set<int>& pids) {
  std::map<int, Bytes> sizes;
  for (const int pid : pids) {
    const auto use = ProcessUse::parse(read_file(procfs / std::to_string(pid) / "status").value_or(""));
    sizes[pid] = use ? use->private_bytes + use->shared_bytes : 0;
  }
  std::vector<int> sorted(pids.begin(), pids.end());
  std::ranges::stable_sort(sorted, std::greater{}, [&](int pid) { return sizes[pid]; });
  return sorted;
}

}  // namespace

Session::Session(std::uint32_t id, Suspect suspect, Workbench& bench)
    : id_(id),
      suspect_(std::move(suspect)),
      bench_(bench),
      rates_{SamplingRate(LEAST_PAGE_SHIFT), SamplingRate(0), SamplingRate(0), SamplingRate(kLeastAllocationShift)},
      most_allocations_(kMostHeldSamples) {
  if (tracer() == nullptr) note_untraced(bench_.tracer.error());
  const auto pids = pids_in(suspect_.cgroup_folders);
  if (pids.contains(0))
    notes_.insert("Its processes are hidden from the agent, which needs the host's pid namespace (hostPID).");

  std::vector<WatchedProcess*> largest;
  for (const int pid : largest_first(bench_.environment.procfs, pids)) {
    if (processes_.size() == kMostProcessesAtStart) {
      passed_over_.insert(pid);
    } else if (auto* watched = admit(pid)) {
      largest.push_back(watched);
    }
  }
  if (!passed_over_.empty()) {
    notes_.insert(fmt::format("Only the largest {} of its {} processes are profiled.", processes_.size(), pids.size()));
  }
  // The hooks go on before the earlier pages are noted, so that no page falls between the two.
  apply_rates();
  started_at_ = std::chrono::system_clock::now();
  started_ = Clock::now();
  for (auto* watched : largest) watched->count_from_now();
  if (!suspect_.memory) return;
  Bytes address_space_left = 128 * kGiB;
  for (auto* watched : largest) {
    if (!watched->read_earlier_pages(address_space_left, bench_.stop)) {
      notes_.insert(
          "Its address space is too large to note every page that it held at the start, so pages that were "
          "swapped in or used again may count as growth.");
    }
  }
  if (bench_.settings.uprobes && tracer() != nullptr && !bench_.stop.stop_requested()) {
    trial_ = MallocTrial::start(*tracer(), largest, suspect_.name, bench_.settings, bench_.environment, notes_);
    apply_rates();
  }
}

Session::~Session() {
  if (tracer() == nullptr) return;
  for (const auto cgroup : suspect_.cgroup_ids) tracer()->unwatch(cgroup, id_);
  tracer()->end_session(id_);
}

bool Session::follow(const Suspect& suspect) {
  const bool same_cgroups = suspect.cgroup_ids == suspect_.cgroup_ids;
  const bool overlaps = std::ranges::find_first_of(suspect.cgroup_ids, suspect_.cgroup_ids) != suspect.cgroup_ids.end();
  if ((!same_cgroups && !overlaps) || (suspect.memory && !suspect_.memory)) return false;
  for (const auto cgroup : suspect_.cgroup_ids) {
    if (tracer() != nullptr && std::ranges::count(suspect.cgroup_ids, cgroup) == 0) tracer()->unwatch(cgroup, id_);
  }
  const bool memory = suspect_.memory;  // what has been gathered on memory stays of use
  suspect_ = suspect;
  suspect_.memory = memory;
  if (!same_cgroups) apply_rates();
  return true;
}

void Session::note_untraced(const Error& error) {
  const bool denied = error.code == EPERM || error.code == EACCES;
  notes_.insert(fmt::format("Stacks cannot be traced: {}.{}", error.message,
                            denied ? " That takes CAP_BPF and CAP_PERFMON." : ""));
  untraced_ = true;
}

bool Session::can_use_stacks() const {
  return std::ranges::any_of(processes_, [](const auto& entry) { return !entry.second->denied(); });
}

void Session::apply_rates() {
  if (tracer() == nullptr) return;
  if (const auto traced = traces_faults() ? tracer()->trace_faults(true) : Result<void>(); !traced)
    note_untraced(traced.error());
  stack_watch watch{.session = id_};
  for (const auto stream : {STREAM_PAGES, STREAM_REGIONS, STREAM_THREADS, STREAM_ALLOCATIONS}) {
    const bool wanted = stream == STREAM_ALLOCATIONS ? trial_ != nullptr
                        : stream == STREAM_THREADS   ? can_use_stacks()
                                                     : traces_faults();
    watch.shifts[stream] = static_cast<std::uint8_t>(wanted ? rates_.at(stream).shift() : MOST_SHIFT + 1);
  }
  for (const auto cgroup : suspect_.cgroup_ids) {
    if (const auto watched = tracer()->watch(cgroup, watch); !watched) {
      notes_.insert(fmt::format("Some of its cgroups are not traced: {}.", watched.error().message));
    }
  }
}

WatchedProcess* Session::admit(int pid) {
  if (const auto known = processes_.find(pid); known != processes_.end()) return known->second.get();
  if (passed_over_.contains(pid) || processes_.size() >= kMostProcesses) return nullptr;
  auto watched = WatchedProcess::open(bench_.environment.procfs, pid, bench_.modules);
  return watched ? (processes_[pid] = std::move(watched)).get() : nullptr;
}

void Session::call_roll() {
  std::erase_if(processes_, [](const auto& entry) { return !entry.second->use(); });
  for (const int pid : pids_in(suspect_.cgroup_folders)) admit(pid);
}

void Session::receive(const stack_event& event, std::unique_ptr<StackCopy> stack) {
  constexpr Seconds kChurnAge{2};
  const auto stream = static_cast<stack_stream>(event.stream);
  const auto pid = static_cast<int>(event.pid);
  const auto now = Clock::now();
  auto& rate = rates_.at(stream);
  const bool slowed = stack && rate.count(event.shift, bench_.events_per_second);
  if (slowed) apply_rates();

  auto* watched = admit(pid);
  if (watched == nullptr && processes_.size() >= kMostProcesses && !passed_over_.contains(pid)) ++unwatched_samples_;
  if (watched != nullptr && !watched->denied()) {
    // An event from before the rate last halved is treated as it would be now.
    auto current = event;
    if (stream != STREAM_ALLOCATIONS) {
      current.shift = static_cast<std::uint8_t>(std::max<unsigned>(event.shift, rate.shift()));
      const auto unit = stream == STREAM_REGIONS ? event.subject / kRegionPages : event.subject;
      if (is_sampled(event.pid, unit, current.shift) == 0) stack.reset();
    }
    watched->ledger().record(current, std::move(stack), now);
  }
  if (slowed) thin(stream, rate.shift(), after(now, -kChurnAge));
}

void Session::thin(stack_stream stream, unsigned shift, Clock::time_point since) {
  if (stream == STREAM_ALLOCATIONS) return;  // every free is seen, at any rate
  for (auto& [pid, watched] : processes_) watched->ledger().thin(stream, pid, shift, since);
}

void Session::limit_samples() {
  for (const auto stream : {STREAM_PAGES, STREAM_REGIONS, STREAM_THREADS, STREAM_ALLOCATIONS}) {
    const auto too_many = [&] {
      std::size_t count = 0;
      for (auto& [pid, watched] : processes_) count += watched->ledger().samples(stream).size();
      return count > (stream == STREAM_ALLOCATIONS ? most_allocations_ : kMostHeldSamples);
    };
    if (!too_many()) continue;
    for (auto& [pid, watched] : processes_) watched->check_samples({}, true, probes());
    if (!too_many()) continue;
    rates_.at(stream).coarsen();
    thin(stream, rates_.at(stream).least_shift(), {});
    if (stream == STREAM_ALLOCATIONS) most_allocations_ += kMostHeldSamples / 2;
  }
}

void Session::tick(Clock::time_point now) {
  if (const auto state = trial_ ? trial_->check(now, notes_) : MallocTrial::State::running;
      state != MallocTrial::State::running) {
    trial_cut_short_ = state == MallocTrial::State::too_slow;
    allocations_ = tally_allocations(now);
    trial_.reset();
  }
  if (now < next_check_) return;
  next_check_ = after(now, kCheckInterval);
  for (auto& [pid, watched] : processes_) watched->check_samples(after(now, -kCheckInterval), false, probes());

  if (now < next_relaxing_) return;
  next_relaxing_ = after(now, Seconds(1));
  std::erase_if(processes_, [](const auto& entry) { return !entry.second->use(); });
  limit_samples();
  for (auto& rate : rates_) rate.relax(bench_.events_per_second);
  apply_rates();
}

}  // namespace memscout::profile
