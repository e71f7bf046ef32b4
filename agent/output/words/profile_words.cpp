#include "agent/output/words/profile_words.h"

#include <algorithm>
#include <span>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/words/census_words.h"
#include "agent/output/words/evidence_words.h"
#include "agent/output/words/numa_words.h"
#include "agent/output/words/tellers.h"
#include "memscout/code_names.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostListed = 3;

std::string thread_count(std::uint64_t threads) { return held_amount({.counts = "thread"}, threads); }

/// What is in doubt is not named at all: a reader in a hurry takes any name for the culprit.
std::vector<Paragraph> evidence_paragraphs(const Profile& profile) {
  std::vector<Paragraph> paragraphs;
  if (leading_evidence(profile) == nullptr) {
    Paragraph nothing = say("Nothing can be blamed after {} of profiling.", format_duration(profile.duration));
    for (const auto& set : profile.evidence) {
      if (!set.doubt.empty())
        nothing += Paragraph::detail(say("What comes from {} is left out, because {}.", set.kind.basis, set.doubt));
    }
    paragraphs.push_back(std::move(nothing));
  }
  for (const auto& set : profile.evidence) {
    if (!set.doubt.empty()) continue;
    const auto words = evidence_paragraph(set, profile);
    paragraphs.push_back(paragraphs.empty() ? words : Paragraph::detail(words));
  }
  return paragraphs;
}

std::string mapping_words(const MappingGrowth& mapping) {
  switch (mapping.kind) {
    case MappingKind::heap:
      return "the allocator's pools";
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
  // The kernel counts the process's growth, but not that of a tmpfs file which it only writes to.
  auto whole = static_cast<Bytes>(std::max<std::int64_t>(process.growth_bytes, 0));
  Bytes sampled = 0, in_files = 0;
  for (const auto& mapping : process.mappings) {
    (mapping.kind == MappingKind::shared_memory ? in_files : sampled) += mapping.growth;
  }
  whole = std::max(whole, in_files);
  // The parts are from samples of new pages, so they know nothing of older pages that were given back.
  const double scale =
      sampled > whole - in_files ? static_cast<double>(whole - in_files) / static_cast<double>(sampled) : 1;
  std::string grew = whole > 0 ? format_bytes(whole) : "";
  if (process.growth_threads > 0) {
    grew += (grew.empty() ? "" : " and ") + thread_count(process.growth_threads);
  }
  auto text = fmt::format("{} (pid {}) grew{}{} in {}", process.command, process.pid, grew.empty() ? "" : " by ", grew,
                          format_duration(duration));
  std::size_t listed = 0;
  for (const auto& mapping : process.mappings) {
    const double part = static_cast<double>(mapping.growth) * (mapping.kind == MappingKind::shared_memory ? 1 : scale);
    if (part < 1 || listed == kMostListed) continue;
    text += fmt::format("{} {} in {}", listed++ == 0 ? ": about" : ",", format_bytes(part), mapping_words(mapping));
  }
  return text + ".";
}

std::string thread_groups_paragraph(std::span<const ThreadGroup> groups) {
  std::string text;
  for (const auto& group : groups.first(std::min(groups.size(), kMostListed))) {
    text += fmt::format("{}{} named \"{}\" in {}", text.empty() ? "Alive now: " : "; ", thread_count(group.threads),
                        group.name, group.process);
    if (!group.created_by.empty()) text += ", created by " + group.created_by;
    if (group.idle && *group.idle >= Seconds(1)) text += ", typically idle for " + format_duration(*group.idle);
  }
  return text + ".";
}

/// A profile on request lists the threads of any target, which is noise beside a leak of memory.
bool threads_matter(const Profile& profile) {
  constexpr std::int64_t kMany = 4;
  const auto gained_many = [](const ProcessGrowth& process) { return process.growth_threads >= kMany; };
  return !profile.thread_groups.empty() &&
         (std::ranges::any_of(profile.processes, gained_many) || leading_evidence(profile) == nullptr);
}

/// Otherwise the profile is background: it is of growth that is over, or it blames nothing where the cause is known.
bool bears_on_answer(const TargetReport& target, bool has_ended) {
  const bool is_calm = target.verdicts.empty() || worst_verdict(target.verdicts).second->state < State::suspect;
  if (leading_evidence(*target.profile) != nullptr) return !has_ended || !is_calm || !target.running();
  const auto* memory = verdict_on(target.verdicts, Resource::memory);
  const auto& death = target.post_mortem;
  const bool has_other_cause = (memory != nullptr && (memory->tmpfs || memory->growing_part == Part::pinned)) ||
                               (death && (death->was_filled_by_kernel() || death->was_filled_by_tmpfs()));
  return !has_other_cause && !(is_calm && has_ended);
}

}  // namespace

std::string profile_headline(const Profile& profile) {
  const auto* set = leading_evidence(profile);
  return set != nullptr ? evidence_clause(*set, profile) + "." : last_census(profile);
}

Paragraph profile_next_step(const Profile& profile) {
  const auto* set = leading_evidence(profile);
  Paragraph start;
  const auto* holder = set != nullptr && set->kind.counts_bytes() ? main_holder(profile) : nullptr;
  if (set != nullptr && set->kind.has_code) {
    const auto function = without_template_arguments(leading_frame(*set).label());
    start = holder != nullptr ? say("Start at {}, and ask what should remove from {}.", function, holder->path)
                              : say("Start at {}, and ask what should release what it takes.", function);
  } else if (holder != nullptr && !holder->added_by.empty()) {
    start = say("Start at {}, and ask what should remove from {}.", line_words(holder->added_by.front()), holder->path);
  } else if (holder != nullptr) {
    start = holder->root == kRootOfParkedThreads
                ? say("Start at {}, and ask what should end that wait.", holder->path)
                : say("Start at the code that adds to {}, and ask what should remove from it.", holder->path);
  } else if (set != nullptr) {
    const auto& first = set->stacks.front();
    start = say("Start at the code that makes and keeps {}.", first.frames[first.blamed].label());
  }
  return start + Paragraph::with_code(profile.next_step);
}

std::vector<Paragraph> profile_paragraphs(const Profile& profile) {
  auto paragraphs = evidence_paragraphs(profile);
  const auto census = leading_evidence(profile) == nullptr ? last_census(profile) : "";
  // A target that was only near a bound had one census, and no time in which to grow.
  if (!census.empty() && profile.heaps.front().censuses == 1 && profile.evidence.empty()) paragraphs.clear();
  const auto add = [&paragraphs](const Paragraph& words, bool is_part_of_answer = false) {
    if (!words.empty()) paragraphs.push_back(is_part_of_answer ? words : Paragraph::detail(words));
  };
  // With nothing to blame, the answer is what is largest, which process grows, and why no more can be said.
  const bool blames_nothing = leading_evidence(profile) == nullptr;
  add(other_growing_holders(profile));
  add(census, true);
  add(growth_by_heap(profile));
  for (const auto& process : std::span(profile.processes).first(std::min(profile.processes.size(), kMostListed))) {
    add(process_paragraph(process, profile.duration), blames_nothing && &process == profile.processes.data());
  }
  if (threads_matter(profile)) add(thread_groups_paragraph(profile.thread_groups));
  if (profile.lost_samples > 0) add(say("Samples lost: {}. The amounts may be too low.", profile.lost_samples));
  for (const auto& note : profile.notes) add(note, blames_nothing);
  return paragraphs;
}

Explanation profile_alone(const Profile& profile) {
  Explanation explanation;
  for (auto& paragraph : profile_paragraphs(profile)) explanation.add(Topic::profile, std::move(paragraph));
  for (const auto& file : profile.mapped_files) explanation.add(Topic::numa, mapped_file_words(file));
  explanation.add(Topic::next_step, profile_next_step(profile));
  return explanation;
}

void tell_profile(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target;
  if (!target.profile) return;
  auto paragraphs = profile_paragraphs(*target.profile);
  const bool is_calm = target.verdicts.empty() || worst_verdict(target.verdicts).second->state < State::suspect;
  if (subject.just_profiled) {
    paragraphs.front() = "Profiled just now:" + paragraphs.front();
    for (auto& paragraph : paragraphs) explanation.add(Topic::asked_for, std::move(paragraph));
    // The advice on a leak gives the profile's next step. Without a leak, nothing else would.
    if (is_calm) explanation.add(Topic::next_step, profile_next_step(*target.profile));
    return;
  }
  const auto age = age_of_ended_profile(target, subject.report.time);
  if (age) {
    const auto* over = is_calm && target.running() ? ", of growth that is over" : "";
    paragraphs.front() = say("From a profile that ended {} ago{}:", format_duration(*age), over) + paragraphs.front();
  }
  const bool is_history = !bears_on_answer(target, age.has_value());
  for (auto& paragraph : paragraphs) {
    explanation.add(Topic::profile, is_history ? Paragraph::detail(std::move(paragraph)) : std::move(paragraph));
  }
}

}  // namespace memscout::output
