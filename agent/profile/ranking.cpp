#include "agent/profile/ranking.h"

#include <algorithm>
#include <numeric>

#include "agent/base/text.h"
#include "agent/profile/runtime_frames.h"

namespace memscout::profile {
namespace {

constexpr std::uint64_t kManyCounted = 8;  // fewer threads or descriptors come and go in any pool

double held_per_second(const StackSet& set) {
  return static_cast<double>(set.held) / std::max(set.duration.count(), 1e-3);
}

/// Lower comes first.
enum class Standing { leading_count, taker, contents, first_touch, minor, doubted, other_count };

/// `fastest` is the most bytes a second that any evidence shows, and `fastest_trusted` the same without the doubted.
Standing standing_of(const Draft::Entry& entry, double fastest, double fastest_trusted) {
  const auto rate = held_per_second(entry.set);
  if (entry.row->trust == Trust::count) {
    // Its count stands even where its code is in doubt.
    const bool leads = entry.set.held >= kManyCounted && fastest <= rate * static_cast<double>(entry.row->bytes_each);
    return leads ? Standing::leading_count : Standing::other_count;
  }
  if (!entry.set.doubt.empty()) return Standing::doubted;
  // A runtime's heap takes many times its live objects while it expands, so those are not weighed against pages.
  if (!explains(rate, entry.row->trust == Trust::contents ? fastest_trusted : fastest)) return Standing::minor;
  if (entry.row->trust == Trust::taker) return Standing::taker;
  return entry.row->trust == Trust::contents ? Standing::contents : Standing::first_touch;
}

void doubt_runtime_frames(StackSet& set) {
  if (!set.kind.has_code) return;
  const auto in_runtime = [](const HeldStack& stack) {
    return is_runtime_frame(stack.frames[stack.blamed]) ? stack.held : 0;
  };
  const auto held = std::transform_reduce(set.stacks.begin(), set.stacks.end(), Bytes{0}, std::plus{}, in_runtime);
  if (held > set.held / 3 || in_runtime(set.stacks.front()) > 0) {
    set.doubt = "its stacks end in a collector or an interpreter, which works on behalf of all the program's code";
  }
}

double kept_free_per_second(const Profile& profile) {
  double rate = 0;
  for (const auto& heap : profile.heaps) {
    if (heap.kept_free_growth > 0U) rate += static_cast<double>(*heap.kept_free_growth) / heap.duration.count();
  }
  return rate;
}

/// The bytes a second that the profile accounts for in some other way than by evidence.
double otherwise_accounted_for(const Profile& profile) {
  auto rate = kept_free_per_second(profile);
  for (const auto& heap : profile.heaps) {
    if (heap.garbage_growth > 0U) rate += static_cast<double>(*heap.garbage_growth) / heap.duration.count();
  }
  for (const auto& process : profile.processes) {
    for (const auto& mapping : process.mappings) {
      if (!mapping.path.empty()) rate += static_cast<double>(mapping.growth) / profile.duration.count();
    }
  }
  return rate;
}

constexpr Bytes kLeastUnexplained = 256 * kKiB;  // any program's memory moves by this much

bool has_place_to_start(const Profile& profile) {
  return !profile.evidence.empty() && profile.evidence.front().doubt.empty();
}

bool awaits_censuses(const Profile& profile) {
  return std::ranges::any_of(profile.heaps, [](const HeapSummary& heap) { return heap.managed && !heap.used_growth; });
}

/// Names the runtime of the process that matters most, and says what would show more of it.
void advise_on_main_process(Draft& draft, const ProfileSettings& settings) {
  const auto main = std::ranges::max_element(draft.processes, {}, [](const Draft::Member& member) {
    const auto& first = member.watched->first_use();
    return std::pair(grown_bytes(member.growth) / kLeastUnexplained, first.private_bytes + first.shared_bytes);
  });
  if (main == draft.processes.end()) return;
  auto& profile = draft.profile;
  const auto& process = main->watched->process();
  const auto grown_per_second = static_cast<double>(grown_bytes(main->growth)) / profile.duration.count();
  if (!has_place_to_start(profile) && grown_per_second > 0 && kept_free_per_second(profile) > grown_per_second / 2) {
    profile.next_step =
        "Do not look for a leak in the code: most of the growth is free memory that its allocator keeps.";
    return;
  }
  if (const auto* runtime = runtime_of(process)) {
    if (!has_place_to_start(profile)) {
      profile.next_step = awaits_censuses(profile)
                              ? "Ask again in a minute or two, when there are more censuses of its heap."
                              : runtime->next_step;
    }
    if (main->heap_read || main->heap_refused || main->watched->problem()) return;
    draft.notes.insert(fmt::format("{} runs {}, whose heap is not read here, so its objects and its code are unseen.",
                                   main->growth.command, runtime->name));
    return;
  }
  const bool is_answered = has_answer(profile);
  const bool in_a_heap =
      std::ranges::any_of(profile.evidence, [](const StackSet& set) { return set.kind.counts_bytes(); });
  if (is_answered || !in_a_heap || !profile.next_step.empty()) return;
  if (const auto program = process.open_elf(process.handle().read_link("exe"));
      program && runtimes::go::is_go(*program)) {
    profile.next_step = "Go's own heap profile names the code; importing `net/http/pprof` switches it on.";
  } else if (!settings.uprobes) {
    profile.next_step =
        "To name the code that allocated it, add `--uprobes` to `--profile`, or set `profiling.uprobes`.";
  }
}

void note_unexplained_growth(Draft& draft) {
  const auto& profile = draft.profile;
  const auto grown =
      std::transform_reduce(profile.processes.begin(), profile.processes.end(), Bytes{0}, std::plus{}, grown_bytes);
  const auto rate = static_cast<double>(grown) / profile.duration.count();
  if (grown < kLeastUnexplained || has_place_to_start(profile) || explains(otherwise_accounted_for(profile), rate))
    return;
  const bool reason_given = !profile.evidence.empty() || !draft.notes.empty();
  draft.notes.insert(fmt::format("Nothing here explains the {} that it grew by.{}", format_bytes(grown),
                                 reason_given
                                     ? ""
                                     : " The memory may be too new to tell from passing use, or have come with "
                                       "no page fault: by MAP_POPULATE, mlock or the merging of huge pages."));
}

}  // namespace

bool explains(double part, double whole) {
  constexpr double kLeastShare = 0.2;  // a collected heap takes twice its live bytes, and more between collections
  return part >= kLeastShare * whole;
}

Bytes grown_bytes(const ProcessGrowth& process) {
  const auto counted = static_cast<Bytes>(std::max<std::int64_t>(process.growth_bytes, 0));
  const bool file_first = !process.mappings.empty() && process.mappings.front().kind == MappingKind::shared_memory;
  return std::max(counted, file_first ? process.mappings.front().growth : 0);
}

std::vector<StackSet> rank_evidence(std::vector<Draft::Entry> evidence) {
  double fastest = 0;
  double fastest_trusted = 0;
  for (auto& [row, set] : evidence) {
    doubt_runtime_frames(set);
    if (!set.kind.counts_bytes()) continue;
    fastest = std::max(fastest, held_per_second(set));
    if (set.doubt.empty()) fastest_trusted = std::max(fastest_trusted, held_per_second(set));
  }
  const auto standing = [&](const Draft::Entry& entry) { return standing_of(entry, fastest, fastest_trusted); };
  std::ranges::stable_sort(evidence, {}, standing);
  const bool count_leads = !evidence.empty() && standing(evidence.front()) == Standing::leading_count;
  std::vector<StackSet> sets;
  for (auto& entry : evidence) {
    if (standing(entry) == Standing::minor) entry.set.doubt = "it accounts for little of the growth";
    if (count_leads && standing(entry) == Standing::first_touch) {
      entry.set.doubt = "this memory can be the stacks or buffers of what piles up, which other code used first";
    }
    if (!entry.set.kind.counts_bytes() && entry.set.held < kManyCounted) entry.set.doubt = "they are too few to tell";
    sets.push_back(std::move(entry.set));
  }
  return sets;
}

void account_for_growth(Draft& draft, const Suspect& suspect, const ProfileSettings& settings) {
  if (suspect.resources.contains(Resource::memory) || suspect.resources.contains(Resource::heap)) {
    advise_on_main_process(draft, settings);
  }
  if (suspect.resources.contains(Resource::memory)) note_unexplained_growth(draft);
}

}  // namespace memscout::profile
