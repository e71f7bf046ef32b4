#include "agent/output/words/evidence_words.h"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/words/census_words.h"
#include "memscout/code_names.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostCulpritsListed = 3;
constexpr std::size_t kMostCallersListed = 2;
constexpr double kLeastShareListed = 0.05;

/// Some stacks that have a name in common, shown by the largest of them.
struct Culprit {
  std::string name;
  std::vector<const HeldStack*> stacks;
  std::uint64_t held = 0;
  std::uint64_t objects = 0;
};

/// The largest first, and only those worth a mention.
std::vector<Culprit> group_stacks(const std::vector<const HeldStack*>& stacks, std::uint64_t total,
                                  std::string (*name_for)(const HeldStack&)) {
  std::vector<Culprit> culprits;
  std::map<std::string, std::size_t> places;
  for (const auto* stack : stacks) {
    const auto [place, added] = places.try_emplace(name_for(*stack), culprits.size());
    if (added) culprits.push_back({place->first});
    auto& culprit = culprits[place->second];
    culprit.stacks.push_back(stack);
    culprit.held += stack->held;
    culprit.objects += stack->objects.value_or(0);
  }
  std::ranges::stable_sort(culprits, std::greater{}, &Culprit::held);
  const auto is_small = [&](const Culprit& culprit) {
    return static_cast<double>(culprit.held) < kLeastShareListed * static_cast<double>(total);
  };
  while (culprits.size() > kMostCulpritsListed || (culprits.size() > 1 && is_small(culprits.back())))
    culprits.pop_back();
  return culprits;
}

std::vector<Culprit> find_culprits(const StackSet& set) {
  std::vector<const HeldStack*> stacks;
  stacks.reserve(set.stacks.size());
  for (const auto& stack : set.stacks) stacks.push_back(&stack);
  return group_stacks(stacks, set.held, [](const HeldStack& stack) { return stack.frames[stack.blamed].label(); });
}

std::string share_of_held(std::uint64_t part, std::uint64_t whole) {
  return fmt::format("{:.0f}%",
                     100 * static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1)));
}

std::string blamed_place(const Culprit& culprit) {
  const auto& stack = *culprit.stacks.front();
  const Frame& frame = stack.frames[stack.blamed];
  if (frame.file.empty()) return frame.label();
  return fmt::format("{} ({}:{})", frame.label(), frame.file.substr(frame.file.rfind('/') + 1), frame.line);
}

/// "serve < main".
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
    text += (text.empty() ? "" : " < ") + without_template_arguments(frame.function);
  }
  return text;
}

std::string callers_clause(const Culprit& culprit) {
  const auto callers = group_stacks(culprit.stacks, culprit.held, blamed_callers);
  if (callers.size() == 1) return callers.front().name.empty() ? "" : ", called from " + callers.front().name;
  std::vector<std::string> parts;
  parts.reserve(callers.size());
  for (const auto& caller : callers) {
    parts.push_back(fmt::format("{} ({})", caller.name.empty() ? "code without a name" : caller.name,
                                share_of_held(caller.held, culprit.held)));
  }
  return ", called from " + join_with_and(parts);
}

/// One leak is often several types, such as a map's nodes and their strings, so those are named together.
bool names_types(const StackSet& set) { return set.stacks.front().objects.has_value() && !set.kind.has_code; }

std::string amounts_by_type(const StackSet& set) {
  std::vector<std::string> parts;
  for (const auto& type : find_culprits(set)) {
    parts.push_back(fmt::format("{} of {}{}", format_bytes(type.held), type.name,
                                type.objects > 1 ? fmt::format(" ({} more)", format_about(type.objects)) : ""));
  }
  return fmt::format("That is {}, out of {} in {}.", join_with_and(parts), format_bytes(set.held),
                     format_duration(set.duration));
}

std::string amount_of_first_culprit(const StackSet& set) {
  const auto first = find_culprits(set).front();
  return fmt::format("{}: {} of {} in {}.", set.kind.has_code ? callers_clause(first) : "",
                     set.kind.counts_bytes() ? format_bytes(first.held) : std::to_string(first.held),
                     held_amount(set.kind, set.held), format_duration(set.duration));
}

/// Where the evidence names code, or types without a holder: whether anything still points to that memory.
Paragraph retention_words(const StackSet& set, const Profile& profile) {
  if (!set.kind.counts_bytes() || profile.heaps.empty()) return {};
  if (profile.heaps.front().lost_growth) return "Nothing points to that memory any more, so it can never be freed.";
  const auto holder = set.kind.has_code ? holder_of_growth(profile) : "";
  return holder.empty() ? Paragraph() : say("It is held by {}.", holder);
}

Paragraph runners_up(const StackSet& set) {
  const auto culprits = find_culprits(set);
  Paragraph words;
  for (const auto& next : std::span(culprits).subspan(1))
    words += say("Then {} with {}.", blamed_place(next), share_of_held(next.held, set.held));
  return words;
}

}  // namespace

std::string held_amount(const EvidenceKind& kind, std::uint64_t held) {
  return kind.counts_bytes() ? format_bytes(held) : fmt::format("{} {}{}", held, kind.counts, held == 1 ? "" : "s");
}

std::string evidence_clause(const StackSet& set, const Profile& profile) {
  auto culprits = find_culprits(set);
  if (!names_types(set)) culprits.resize(1);
  std::vector<std::string> names;
  std::uint64_t held = 0;
  for (const auto& culprit : culprits) {
    names.push_back(blamed_place(culprit));
    held += culprit.held;
  }
  if (const auto* holder = names_types(set) ? main_holder(profile) : nullptr;
      holder != nullptr && holder->gained_bytes > 0) {
    // A profile that an earlier release stored lacks these bytes. Both are of the one process whose holder it is.
    const auto grown = std::max(profile.heaps.front().used_growth.value_or(0), holder->gained_bytes);
    return fmt::format("{} of the growth is held by {}. {}", share_of_held(holder->gained_bytes, grown),
                       holder_of_growth(profile),
                       holder->entry.empty() ? "It is mostly " + join_with_and(names)
                                             : "Each entry keeps " + with_article(holder->entry));
  }
  const auto holder = names_types(set) ? holder_of_growth(profile) : "";
  return fmt::format("{} of {} {}{}", share_of_held(held, set.held), set.kind.clause, join_with_and(names),
                     holder.empty() ? "" : ", held by " + holder);
}

Paragraph evidence_paragraph(const StackSet& set, const Profile& profile) {
  const auto answer = evidence_clause(set, profile) + (names_types(set) ? "." : amount_of_first_culprit(set));
  const auto more = names_types(set) ? Paragraph(amounts_by_type(set)) : runners_up(set);
  const Paragraph line(names_types(set) ? adding_line(profile) : "");
  return answer + line + retention_words(set, profile) +
         Paragraph::detail(more + say("This comes from {}.", set.kind.basis));
}

}  // namespace memscout::output
