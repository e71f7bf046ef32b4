#include "agent/output/words/profile_words.h"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/words/tellers.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostListed = 3;
constexpr std::size_t kMostCallersListed = 2;
constexpr double kLeastShareListed = 0.05;

/// All the stacks that blame one function, shown by the largest of them.
struct Culprit {
  const HeldStack* largest = nullptr;
  std::uint64_t held = 0;
};

std::vector<Culprit> find_culprits(const StackSet& set) {
  std::vector<Culprit> culprits;
  std::map<std::string, std::size_t> places;
  for (const auto& stack : set.stacks) {
    const auto [place, added] = places.try_emplace(stack.frames[stack.blamed].label(), culprits.size());
    if (added) culprits.push_back({&stack});
    culprits[place->second].held += stack.held;
  }
  std::ranges::stable_sort(culprits, std::greater{}, &Culprit::held);
  return culprits;
}

double culprit_share(const Culprit& culprit, const StackSet& set) {
  return static_cast<double>(culprit.held) / static_cast<double>(std::max<std::uint64_t>(set.held, 1));
}

std::string held_amount(Evidence kind, std::uint64_t held) {
  if (counts_bytes(kind)) return format_bytes(held);
  return fmt::format("{} {}{}", held, kind == Evidence::threads ? "thread" : "goroutine", held == 1 ? "" : "s");
}

std::string blamed_place(const HeldStack& stack) {
  const Frame& frame = stack.frames[stack.blamed];
  if (frame.file.empty()) return frame.label();
  return fmt::format("{} ({}:{})", frame.label(), frame.file.substr(frame.file.rfind('/') + 1), frame.line);
}

std::string blamed_callers(const HeldStack& stack) {
  std::string text;
  auto callers = std::span(stack.frames).subspan(stack.blamed + 1);
  // When an imported Go package is blamed, the reader wants to know who called into it.
  const auto& blamed = stack.frames[stack.blamed];
  const auto package = blamed.function.substr(0, blamed.function.find('.', blamed.function.rfind('/')));
  if (blamed.file.ends_with(".go") && package.find('/') != std::string::npos) {
    while (!callers.empty() && callers.front().function.starts_with(package + ".")) callers = callers.subspan(1);
  }
  for (const auto& frame : callers.first(std::min(callers.size(), kMostCallersListed))) {
    if (frame.function.empty() || frame.function.starts_with("__libc_") || frame.function.starts_with("runtime."))
      break;
    text += (text.empty() ? ", called from " : " < ") + frame.function;
  }
  return text;
}

std::string blame_clause(const StackSet& set, const Culprit& culprit) {
  const auto* what = set.kind == Evidence::threads      ? "the new threads were created"
                     : set.kind == Evidence::goroutines ? "the new goroutines were started"
                     : set.kind == Evidence::faults     ? "the growth was first touched"
                                                        : "the growth was allocated";
  return fmt::format("{:.0f}% of {} by {}", 100 * culprit_share(culprit, set), what, blamed_place(*culprit.largest));
}

std::string_view evidence_source(Evidence kind) {
  switch (kind) {
    case Evidence::go_heap:
      return "the Go runtime's heap profile";
    case Evidence::allocations:
      return "malloc probes";
    case Evidence::faults:
      return "page faults, which show who first touched a page: an allocator may have handed it to other code since";
    case Evidence::threads:
      return "thread births";
    case Evidence::goroutines:
      return "the Go runtime's list of goroutines";
  }
  return {};
}

std::string evidence_paragraph(const StackSet& set) {
  const auto culprits = find_culprits(set);
  auto text = fmt::format(
      "{}{}: {} of {} in {}.", blame_clause(set, culprits.front()), blamed_callers(*culprits.front().largest),
      counts_bytes(set.kind) ? format_bytes(culprits.front().held) : std::to_string(culprits.front().held),
      held_amount(set.kind, set.held), format_duration(set.duration));
  for (std::size_t rank = 1; rank < std::min(culprits.size(), kMostListed); ++rank) {
    const double share = culprit_share(culprits[rank], set);
    if (share < kLeastShareListed) break;
    text += fmt::format(" Then {} with {:.0f}%.", blamed_place(*culprits[rank].largest), 100 * share);
  }
  return fmt::format("{} This comes from {}.", text, evidence_source(set.kind));
}

std::string mapping_words(const MappingGrowth& mapping) {
  switch (mapping.kind) {
    case MappingKind::heap:
      return "the heap";
    case MappingKind::anonymous:
      return "anonymous mappings";
    case MappingKind::thread_stacks:
      return "thread stacks";
    case MappingKind::shared_memory:
      return mapping.path.empty() ? "shared memory" : "the tmpfs file " + mapping.path;
    case MappingKind::file_copy:
      return "private copies of " + mapping.path;
  }
  return {};
}

std::string process_paragraph(const ProcessGrowth& process, Seconds duration) {
  std::string grew;
  if (process.growth_bytes > 0) grew = format_bytes(static_cast<double>(process.growth_bytes));
  if (process.growth_threads > 0) {
    grew += (grew.empty() ? "" : " and ") + held_amount(Evidence::threads, process.growth_threads);
  }
  auto text = fmt::format("{} (pid {}) grew{}{} in {}", process.command, process.pid, grew.empty() ? "" : " by ", grew,
                          format_duration(duration));
  for (std::size_t rank = 0; rank < std::min(process.mappings.size(), kMostListed); ++rank) {
    const auto& mapping = process.mappings[rank];
    text +=
        fmt::format("{} {} in {}", rank == 0 ? ": about" : ",", format_bytes(mapping.growth), mapping_words(mapping));
  }
  return text + ".";
}

std::string thread_groups_paragraph(std::span<const ThreadGroup> groups) {
  std::string text;
  for (const auto& group : groups.first(std::min(groups.size(), kMostListed))) {
    text += fmt::format("{}{} named \"{}\" in {}", text.empty() ? "Alive now: " : "; ",
                        held_amount(Evidence::threads, group.threads), group.name, group.process);
    if (!group.created_by.empty()) text += ", created by " + group.created_by;
    if (group.idle && *group.idle >= Seconds(1)) text += ", typically idle for " + format_duration(*group.idle);
  }
  return text + ".";
}

}  // namespace

std::string_view evidence_title(Evidence kind) {
  switch (kind) {
    case Evidence::go_heap:
      return "Go heap growth, by where it was allocated";
    case Evidence::allocations:
      return "Memory not yet freed, by where it was allocated";
    case Evidence::faults:
      return "Pages still held, by where they were first touched";
    case Evidence::threads:
      return "New threads still alive, by where they were created";
    case Evidence::goroutines:
      return "Goroutine growth, by where they were started";
  }
  return {};
}

std::string profile_headline(const Profile& profile) {
  if (profile.evidence.empty()) return {};
  const auto& set = profile.evidence.front();
  return blame_clause(set, find_culprits(set).front()) + ".";
}

std::vector<Paragraph> profile_paragraphs(const Profile& profile) {
  std::vector<Paragraph> paragraphs;
  for (const auto& set : profile.evidence) paragraphs.emplace_back(evidence_paragraph(set));
  if (paragraphs.empty()) {
    paragraphs.push_back(say("No stack holds growth after {} of profiling.", format_duration(profile.duration)));
  }
  for (const auto& process : std::span(profile.processes).first(std::min(profile.processes.size(), kMostListed))) {
    paragraphs.emplace_back(process_paragraph(process, profile.duration));
  }
  if (!profile.thread_groups.empty()) paragraphs.emplace_back(thread_groups_paragraph(profile.thread_groups));
  if (profile.lost_samples > 0) {
    paragraphs.push_back(say("Samples lost: {}. The amounts may be too low.", profile.lost_samples));
  }
  paragraphs.insert(paragraphs.end(), profile.notes.begin(), profile.notes.end());
  return paragraphs;
}

void tell_profile(const Subject& subject, Explanation& explanation) {
  if (!subject.target.profile) return;
  auto paragraphs = profile_paragraphs(*subject.target.profile);
  if (subject.just_profiled) paragraphs.front() = "Profiled just now:" + paragraphs.front();
  for (auto& paragraph : paragraphs) explanation.add(Topic::profile, std::move(paragraph));
}

}  // namespace memscout::output
