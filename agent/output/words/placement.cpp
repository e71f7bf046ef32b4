// The paragraphs on where a target's memory is.

#include <fmt/format.h>

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/words/numa_words.h"
#include "agent/output/words/tellers.h"

namespace memscout::output {
namespace {

/// Of its page cache, or of a mapped file.
constexpr double kMostlyRemote = 0.5;

Paragraph calm_placement(const TargetNuma& numa) {
  Paragraph words = "NUMA: no finding.";
  if (numa.interleaved) return words + "It interleaves its memory on purpose.";
  if (numa.apart)
    words += say("{} of its memory is on other nodes than its threads.", format_percent(numa.apart->ratio));
  if (numa.access_remote_ratio)
    words += say("{} of its accesses go to another socket.", format_percent(*numa.access_remote_ratio));
  return words;
}

Paragraph placement_background(const TargetNuma& numa) {
  Paragraph words;
  if (numa.file_remote_ratio >= kMostlyRemote)
    words += say("{} of its page cache is remote, which is normal for shared files.",
                 format_percent(*numa.file_remote_ratio));
  if (numa.skew_bytes) {
    words +=
        say("The machine's NUMA nodes are unevenly full, and it holds {} more on the fullest than on the emptiest.",
            format_bytes(*numa.skew_bytes));
  }
  return words;
}

void tell_mapped_files(const Subject& subject, Explanation& explanation) {
  const auto& numa = subject.target.numa;
  const auto& profile = subject.target.profile;
  if (!profile || profile->mapped_files.empty()) {
    if (!numa.mapped_files || subject.just_profiled) return;
    const auto hint =
        say("It maps {} of files, which lie wherever their first reader ran. `memscout explain {} --profile 5s` shows "
            "where.",
            format_bytes(*numa.mapped_files), shell_word(numa.name));
    // Where placement was asked for, that is a step to take before any all-clear.
    return numa.pinned ? explanation.add(Topic::next_step, hint)
                       : explanation.add(Topic::numa, Paragraph::detail(hint));
  }
  const auto home = numa.runs_on();
  for (const auto& file : profile->mapped_files) {
    explanation.add(Topic::numa, mapped_file_words(file));
    std::vector<int> away;
    Bytes bytes_away = 0;
    for (const auto& [node, bytes] : file.nodes) {
      if (std::ranges::count(home, node) > 0) continue;
      away.push_back(node);
      bytes_away += bytes;
    }
    if (!numa.pinned || home.empty() ||
        static_cast<double>(bytes_away) < kMostlyRemote * static_cast<double>(file.resident()))
      continue;
    explanation.add(Topic::next_step, say("It runs on {}, and a restart would find that file in the same place. Unless "
                                          "others use it there, move it as root: "
                                          "`migratepages {} {} {}`",
                                          format_nodes(home), file.pid, format_id_list(away), format_id_list(home)));
    break;  // that moves the rest too
  }
}

}  // namespace

void tell_numa(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target;
  const auto& numa = target.numa;
  const bool growing = !target.verdicts.empty() && worst_verdict(target.verdicts).second->state >= State::suspect;
  const auto tell = [&](std::string_view reason, const Advice& advice) {
    const bool leads = !growing && explanation.about(Topic::lead).empty();
    const auto opening =
        leads ? say("{} has a NUMA finding, {}:", target.sample.identity.name, reason) : say("NUMA, {}:", reason);
    explanation.add(leads ? Topic::lead : Topic::finding, opening + advice.verdict);
    explanation.add(Topic::next_step, advice.remedy);
  };
  for (const auto reason : numa.reasons()) tell(name_of(reason), numa_advice(numa, reason));
  if (numa.caused_kill && numa.caused_kill->is_recent(subject.report.time))
    tell("a neighbour's death", caused_kill_advice(*numa.caused_kill));
  if (numa.memory.size() < 2) return;
  explanation.add(Topic::numa, Paragraph::detail((numa.reasons().empty() ? calm_placement(numa) : Paragraph()) +
                                                 placement_background(numa)));
  tell_mapped_files(subject, explanation);
}

}  // namespace memscout::output
