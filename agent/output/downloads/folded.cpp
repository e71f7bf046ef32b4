#include <algorithm>
#include <map>

#include "agent/output/downloads/profile_files.h"

namespace memscout::output {

const StackSet* choose_evidence(const Profile& profile, std::string_view kind) {
  const auto found = std::ranges::find_if(
      profile.evidence, [&](const StackSet& set) { return kind.empty() ? set.kind.has_code : set.kind.name == kind; });
  if (found != profile.evidence.end()) return &*found;
  return kind.empty() && !profile.evidence.empty() ? &profile.evidence.front() : nullptr;
}

std::string profile_folded(const Profile& profile, std::string_view kind) {
  const auto* set = choose_evidence(profile, kind);
  if (set == nullptr) return {};
  // The format has no way to escape its separator, which Rust and Java names contain.
  const auto field = [](std::string name) {
    std::ranges::replace(name, ';', ':');
    return name;
  };
  std::map<std::string, std::uint64_t> lines;  // stacks that differ only in line numbers fold into one
  for (const auto& stack : set->stacks) {
    auto line = field(stack.process);
    std::for_each(stack.frames.rbegin(), stack.frames.rend(),
                  [&](const Frame& frame) { line += ";" + field(frame.label()); });
    lines[line] += stack.held;
  }
  std::string text;
  for (const auto& [line, held] : lines) text += fmt::format("{} {}\n", line, held);
  return text;
}

}  // namespace memscout::output
