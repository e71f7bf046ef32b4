#include "agent/output/words/profile_words.h"

#include <algorithm>
#include <span>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/words/census_words.h"
#include "agent/output/words/evidence_words.h"
#include "agent/output/words/tellers.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostListed = 3;

std::string thread_count(std::uint64_t threads) { return held_amount({.counts = "thread"}, threads); }

/// Null unless the profile has a place to start.
const StackSet* leading_evidence(const Profile& profile) {
  return !profile.evidence.empty() && profile.evidence.front().doubt.empty() ? &profile.evidence.front() : nullptr;
}

/// What is in doubt is not named at all: a reader in a hurry takes any name for the culprit.
std::vector<Paragraph> evidence_paragraphs(const Profile& profile) {
  std::vector<Paragraph> paragraphs;
  if (leading_evidence(profile) == nullptr) {
    Paragraph nothing = say("Nothing can be blamed after {} of profiling.", format_duration(profile.duration));
    for (const auto& set : profile.evidence) {
      if (!set.doubt.empty()) nothing += say("What comes from {} is left out, because {}.", set.kind.basis, set.doubt);
    }
    paragraphs.push_back(std::move(nothing));
  }
  for (const auto& set : profile.evidence) {
    if (set.doubt.empty()) paragraphs.emplace_back(evidence_paragraph(set, profile));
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
  std::string grew;
  if (process.growth_bytes > 0) grew = format_bytes(static_cast<double>(process.growth_bytes));
  if (process.growth_threads > 0) {
    grew += (grew.empty() ? "" : " and ") + thread_count(process.growth_threads);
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

}  // namespace

std::string profile_headline(const Profile& profile) {
  const auto* set = leading_evidence(profile);
  return set != nullptr ? evidence_clause(*set, profile) + "." : last_census(profile);
}

Paragraph profile_next_step(const Profile& profile) {
  const auto* set = leading_evidence(profile);
  Paragraph start;
  if (set != nullptr && set->kind.has_code) {
    start = "Start at the code named above.";
  } else if (set != nullptr && set->stacks.front().objects && !holder_of_growth(profile).empty()) {
    start = say("Start at the code that adds to {}, and ask what should remove from it.",
                profile.heaps.front().holders.front().path);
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
  for (const auto& text : {other_growing_holders(profile), census, growth_by_heap(profile)}) {
    if (!text.empty()) paragraphs.emplace_back(text);
  }
  for (const auto& process : std::span(profile.processes).first(std::min(profile.processes.size(), kMostListed))) {
    paragraphs.emplace_back(process_paragraph(process, profile.duration));
  }
  if (threads_matter(profile)) paragraphs.emplace_back(thread_groups_paragraph(profile.thread_groups));
  if (profile.lost_samples > 0) {
    paragraphs.push_back(say("Samples lost: {}. The amounts may be too low.", profile.lost_samples));
  }
  paragraphs.insert(paragraphs.end(), profile.notes.begin(), profile.notes.end());
  return paragraphs;
}

std::vector<Paragraph> profile_alone(const Profile& profile) {
  auto paragraphs = profile_paragraphs(profile);
  if (const auto step = profile_next_step(profile); !step.empty()) paragraphs.push_back("What next:" + step);
  return paragraphs;
}

void tell_profile(const Subject& subject, Explanation& explanation) {
  if (!subject.target.profile) return;
  auto paragraphs = profile_paragraphs(*subject.target.profile);
  if (subject.just_profiled) paragraphs.front() = "Profiled just now:" + paragraphs.front();
  // A reader who has waited for a profile gets it first.
  for (auto& paragraph : paragraphs)
    explanation.add(subject.just_profiled ? Topic::lead : Topic::profile, std::move(paragraph));
  // The advice on a leak gives the profile's next step. Without a leak, nothing else would.
  const auto& verdicts = subject.target.verdicts;
  if (subject.just_profiled && (verdicts.empty() || worst_verdict(verdicts).second->state < State::suspect)) {
    explanation.add(Topic::next_step, profile_next_step(*subject.target.profile));
  }
}

}  // namespace memscout::output
