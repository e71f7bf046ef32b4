#include "agent/profile/session.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "agent/base/text.h"
#include "agent/profile/ranking.h"

namespace memscout::profile {
namespace {

/// The process whose end makes a later report worth less than this one: the one with most of the growth, or with the
/// heap in which objects grow, which may take no new memory.
std::optional<int> main_process_of(const Profile& profile) {
  const auto& processes = profile.processes;
  const auto total = std::transform_reduce(processes.begin(), processes.end(), Bytes{0}, std::plus{}, grown_bytes);
  if (total >= kMiB && grown_bytes(processes.front()) > total / 2) return processes.front().pid;
  if (profile.heaps.empty()) return std::nullopt;
  return profile.heaps.front().pid;
}

auto wants_of(const Suspect& suspect) {
  return std::tie(suspect.resources, suspect.bursts, suspect.storms, suspect.churns);
}

std::string unreadable_note(const Process& process, const Error& problem) {
  if (!problem.denied()) {
    return fmt::format("{} (pid {}) cannot be read, because {}.", process.command(), process.pid(), problem.message);
  }
  return "The agent may not read this target's memory, so it cannot name types, mappings or code. The chart's "
         "profiling.enabled (CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH) adds those. If it is on, AppArmor or SELinux is "
         "in the way.";
}

}  // namespace

Session::Session(Suspect suspect, Workbench& bench, std::span<const SourceRow> rows)
    : suspect_(std::move(suspect)),
      bench_(bench),
      rows_(rows),
      processes_(bench.environment.procfs, bench.modules, suspect_.cgroup_folders, notes_),
      stacks_(bench, processes_, slowdown_, suspect_.cgroup_ids, notes_),
      sources_(rows.size()) {
  start_sources();
  started_at_ = std::chrono::system_clock::now();
  started_ = Clock::now();
  for (auto* watched : processes_.all()) watched->count_from_now();
}

void Session::start_sources() {
  const Inquiry inquiry{suspect_, bench_, processes_, stacks_, slowdown_, notes_};
  for (std::size_t row = 0; row < rows_.size() && !bench_.stop.stop_requested(); ++row) {
    if (!sources_[row]) sources_[row] = rows_[row].start(inquiry);
  }
}

bool Session::follow(const Suspect& suspect) {
  const bool overlaps = std::ranges::find_first_of(suspect.cgroup_ids, suspect_.cgroup_ids) != suspect.cgroup_ids.end();
  if (!overlaps && suspect.cgroup_ids != suspect_.cgroup_ids) return false;
  // Sources note how things stand as they start, so those that met a shortage then can only begin again.
  constexpr Seconds kLeastBetweenStarts{5};
  if (stacks_.is_worth_another_try() && Clock::now() - started_ > kLeastBetweenStarts) return false;
  const auto before = std::exchange(suspect_, suspect);
  if (!suspect_.growth) suspect_.growth = before.growth;
  suspect_.resources.insert(before.resources.begin(), before.resources.end());  // what has been gathered stays of use
  stacks_.set_cgroups(suspect_.cgroup_ids);
  if (wants_of(suspect_) != wants_of(before)) start_sources();
  return true;
}

void Session::note_cpu_times(Clock::time_point now) {
  std::map<int, Seconds> cpu_times;
  for (const auto* watched : processes_.all()) {
    if (const auto used = watched->process().handle().cpu_time()) cpu_times[watched->process().pid()] = *used;
  }
  slowdown_.note_cpu_times(std::move(cpu_times), now);
}

void Session::tick(Clock::time_point now) {
  if (now >= next_roll_call_) {
    next_roll_call_ = after(now, Seconds(1));
    processes_.drop_ended();
    note_cpu_times(now);
  }
  for (const auto& source : sources_) {
    if (source) source->tick(now);
  }
  stacks_.tick(now);
}

bool Session::busy() const {
  return std::ranges::any_of(sources_, [](const auto& source) { return source && source->busy(); });
}

std::vector<StackSet> Session::take_news() {
  std::vector<Draft::Entry> news;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    auto set = sources_[row] ? sources_[row]->take_news() : std::nullopt;
    if (!set) continue;
    set->kind = rows_[row].kind;
    news.push_back({&rows_[row], std::move(*set)});
  }
  return rank_evidence(std::move(news));
}

void Session::note_shortages() {
  const auto note = [this](const std::string& text) {
    if (notes_.insert(text).second && bench_.environment.log)
      bench_.environment.log(fmt::format("{}: {}", suspect_.name, text));
  };
  if (bench_.memory.refusals() > memory_refused_) {
    note(
        "The profiler's budget of memory, which all suspects share, ran short. Some mappings, samples or names may be "
        "missing.");
  }
  if (bench_.modules.descriptors_refused() > descriptors_refused_) {
    note("The agent came near its limit on open files. Some processes or names may be missing.");
  }
}

Draft Session::gather() {
  processes_.call_roll(suspect_.cgroup_folders);
  // Nothing slow may come between this and `now`: a block that was in use at the last event would seem to have lasted.
  bench_.tracer.receive(std::chrono::milliseconds(0));
  Draft draft{.now = Clock::now(), .notes = notes_};
  draft.profile = {.target = printable(suspect_.name), .started = started_at_, .duration = draft.now - started_};
  for (auto* watched : processes_.all()) {
    if (auto growth = watched->growth()) draft.processes.push_back({watched, std::move(*growth)});
    if (const auto& problem = watched->problem(); problem && !problem->gone())
      draft.notes.insert(unreadable_note(watched->process(), *problem));
  }
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    auto set = sources_[row] ? sources_[row]->report(draft) : std::nullopt;
    if (!set || set->stacks.empty()) continue;
    set->kind = rows_[row].kind;
    draft.evidence.push_back({&rows_[row], std::move(*set)});
  }
  return draft;
}

std::optional<Profile> Session::report() {
  auto draft = gather();
  auto& profile = draft.profile;
  for (const auto& member : draft.processes) {
    if (grown_bytes(member.growth) > 0 || member.growth.growth_threads > 0) profile.processes.push_back(member.growth);
  }
  std::ranges::stable_sort(profile.processes, std::greater{}, grown_bytes);
  profile.evidence = rank_evidence(std::move(draft.evidence));
  account_for_growth(draft, suspect_, bench_.settings);

  // Asked last, since it may have died while it was being read.
  if (main_process_) {
    const auto* main = processes_.find(*main_process_);
    if (main == nullptr || main->process().handle().has_ended()) return std::nullopt;
  }
  main_process_ = main_process_of(profile);
  profile.lost_samples = stacks_.lost_samples();
  note_shortages();
  draft.notes.insert(notes_.begin(), notes_.end());
  profile.notes.assign(draft.notes.begin(), draft.notes.end());
  return std::move(profile);
}

}  // namespace memscout::profile
