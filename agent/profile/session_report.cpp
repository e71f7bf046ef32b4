#include <algorithm>
#include <numeric>

#include "agent/base/text.h"
#include "agent/profile/session.h"

namespace memscout::profile {
namespace {

constexpr double kLeastShareExplained = 0.2;  // a Go heap takes twice its live bytes, and more between collections

Youth youth_of(Clock::time_point started, Clock::time_point now) {
  const Seconds duration = std::max<Seconds>(now - started, Seconds(1e-3));
  const auto young_for = std::min(duration / 5, Seconds(120));
  return {after(now, -young_for), young_for / duration};
}

double held_per_second(const std::optional<StackSet>& set) {
  return set ? static_cast<double>(set->held) / set->duration.count() : 0;
}

/// A process's growth by the kernel's count, or by its tmpfs files where those grew more.
Bytes grown_bytes(const ProcessGrowth& process) {
  const auto counted = static_cast<Bytes>(std::max<std::int64_t>(process.growth_bytes, 0));
  const bool file_first = !process.mappings.empty() && process.mappings.front().kind == MappingKind::shared_memory;
  return std::max(counted, file_first ? process.mappings.front().growth : 0);
}

struct Findings {
  std::optional<StackSet> go_heap, allocations, faults, threads, goroutines;
  bool allocations_cut_short = false;
};

/// An allocator's own account beats page faults, unless it explains little of the growth that they show. Threads and
/// goroutines come first when they are many and the memory is no more than their stacks would take.
std::vector<StackSet> most_telling_first(Findings found) {
  constexpr std::uint64_t kManyTasks = 8;
  constexpr Bytes kLeastFaultBytes = 256 * kKiB;  // fewer than eight samples would name some code by chance
  if (found.faults && found.faults->held < kLeastFaultBytes) found.faults.reset();
  const auto explains = [&](const std::optional<StackSet>& set) {
    return held_per_second(set) >= kLeastShareExplained * held_per_second(found.faults);
  };
  const auto most_bytes =
      std::max({held_per_second(found.go_heap), held_per_second(found.allocations), held_per_second(found.faults)});
  const auto leads = [&](const std::optional<StackSet>& set, Bytes bytes_each) {
    return set && set->held >= kManyTasks && most_bytes <= held_per_second(set) * static_cast<double>(bytes_each);
  };
  const std::array<std::pair<int, std::optional<StackSet>*>, 5> ranks{{
      {leads(found.goroutines, 32 * kKiB) ? 0 : 4, &found.goroutines},
      {leads(found.threads, 256 * kKiB) ? 0 : 4, &found.threads},
      {explains(found.go_heap) ? 1 : 3, &found.go_heap},
      {explains(found.allocations) && !found.allocations_cut_short ? 1 : 3, &found.allocations},
      {2, &found.faults},
  }};
  std::vector<StackSet> sets;
  for (int wanted = 0; wanted <= 4; ++wanted) {
    for (const auto& [rank, set] : ranks) {
      if (rank == wanted && *set) sets.push_back(std::move(**set));
    }
  }
  return sets;
}

}  // namespace

std::optional<StackSet> Session::tally_allocations(Clock::time_point now) {
  const auto youth = youth_of(trial_->started(), now);
  StackTally tally(Evidence::allocations);
  for (auto& [pid, watched] : processes_) {
    watched->check_samples({}, true, probes());
    watched->tally(STREAM_ALLOCATIONS, youth, tally);
  }
  return tally.finish(now - trial_->started(), youth.share);
}

void Session::gather_evidence(Profile& profile, Clock::time_point now, Notes& notes) {
  const auto youth = youth_of(started_, now);
  StackTally go_heap(Evidence::go_heap);
  StackTally goroutines(Evidence::goroutines);
  StackTally faults(Evidence::faults);
  StackTally threads(Evidence::threads);
  for (auto& [pid, watched] : processes_) {
    watched->check_samples({}, true, probes());
    const auto growth = watched->growth(youth);
    if (!growth) continue;
    const auto go = watched->tally_go(go_heap, goroutines, notes, bench_.stop);
    const auto grown = static_cast<double>(growth->growth_bytes);
    // In a collected heap the churn touches most new pages first, so faults are shown only for what the heap leaves
    // open.
    const bool explained = go && static_cast<double>(go->bytes) >= kLeastShareExplained * grown;
    if (go && !go->collected && !explained) {
      notes.insert(
          fmt::format("Go brings the heap profile of {} up to date when it collects garbage, at least every 2 "
                      "min, and has not done so yet.",
                      growth->command));
    } else if (grown > 0 && !explained) {
      const auto leave_out = growth->growth_threads > 0 ? std::optional(MappingKind::thread_stacks) : std::nullopt;
      for (const auto stream : {STREAM_PAGES, STREAM_REGIONS}) watched->tally(stream, youth, faults, leave_out);
    }
    if (growth->growth_threads > 0) watched->tally(STREAM_THREADS, youth, threads);
    if (suspect_.threads) std::ranges::move(watched->thread_groups(now), std::back_inserter(profile.thread_groups));
    if (grown_bytes(*growth) > 0 || growth->growth_threads > 0) profile.processes.push_back(*growth);
    if (watched->denied()) {
      notes.insert(
          "The agent may not read this target's memory map, so it cannot name mappings or code. The chart's "
          "profiling.enabled (CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH) adds the stacks that hold the growth, "
          "Go heap profiles and the creators of threads. If it is on, AppArmor or SELinux is in the way.");
    }
  }
  profile.evidence = most_telling_first({
      .go_heap = go_heap.finish(profile.duration, 0),
      .allocations = trial_ ? tally_allocations(now) : allocations_,
      .faults = faults.finish(profile.duration, youth.share),
      .threads = threads.finish(profile.duration, youth.share),
      .goroutines = goroutines.finish(profile.duration, 0),
      .allocations_cut_short = trial_cut_short_,
  });
}

std::optional<Profile> Session::report() {
  constexpr std::size_t kMostThreadGroups = 20;
  call_roll();
  const auto now = Clock::now();
  Profile profile{.target = printable(suspect_.name), .started = started_at_, .duration = now - started_};
  auto notes = notes_;
  gather_evidence(profile, now, notes);
  // Asked last, since it may have died while it was being read.
  if (main_grower_ && (!processes_.contains(*main_grower_) || !processes_[*main_grower_]->use())) return std::nullopt;

  std::ranges::stable_sort(profile.processes, std::greater{}, grown_bytes);
  const auto total =
      std::transform_reduce(profile.processes.begin(), profile.processes.end(), Bytes{0}, std::plus{}, grown_bytes);
  const bool one_holds_most = total >= kMiB && grown_bytes(profile.processes.front()) > total / 2;
  main_grower_ = one_holds_most ? std::optional(profile.processes.front().pid) : std::nullopt;
  std::erase_if(profile.thread_groups, [](const ThreadGroup& group) { return group.threads < 2; });
  std::ranges::stable_sort(profile.thread_groups, std::greater{}, &ThreadGroup::threads);
  profile.thread_groups.resize(std::min(profile.thread_groups.size(), kMostThreadGroups));

  const auto losses = tracer() != nullptr ? tracer()->losses(id_) : stack_losses{};
  profile.lost_samples = std::reduce(std::begin(losses.events), std::end(losses.events), unwatched_samples_);
  for (auto& set : profile.evidence) {
    if (set.kind == Evidence::faults) set.lost_samples = losses.events[STREAM_PAGES] + losses.events[STREAM_REGIONS];
    if (set.kind == Evidence::threads) set.lost_samples = losses.events[STREAM_THREADS];
    if (set.kind == Evidence::allocations) set.lost_samples = losses.events[STREAM_ALLOCATIONS];
  }
  const bool by_faults = !profile.evidence.empty() && profile.evidence.front().kind == Evidence::faults;
  if (by_faults && !bench_.settings.uprobes && !(main_grower_ && processes_[*main_grower_]->may_have_go_code())) {
    notes.insert(
        "If that code frees what it takes, it only touched the pages first and other code has them now. Malloc "
        "probes (explain --profile --uprobes, or profiling.uprobes) name the code that allocated them.");
  }
  profile.notes.assign(notes.begin(), notes.end());
  return profile;
}

}  // namespace memscout::profile
