// Where in a target the growth is, as far as its accounts tell without a profile, and what has changed around it.

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/words/tellers.h"

namespace memscout::output {
namespace {

Paragraph process_words(const GrowingProcess& process) {
  if (process.count == 1) return say("The growth is in its process {} (pid {}).", process.command, process.pid);
  return say("The growth is in {} processes named {}, and most in pid {}.", process.count, process.command,
             process.pid);
}

Paragraph part_of_growth(const TargetReport& target, const Verdict& verdict) {
  if (const auto& tmpfs = verdict.tmpfs) {
    return say("The growth is files in the tmpfs {}, which holds {} of its {}.", tmpfs->path, format_bytes(tmpfs->used),
               format_bytes(tmpfs->size));
  }
  if (verdict.growing_part == Part::pinned)
    return "The growth is pages that are pinned for I/O, which no process maps any more.";
  const auto* heap = verdict_on(target.verdicts, Resource::heap);
  if (verdict.growing_part == Part::native && !verdict.doubt && heap != nullptr && heap->heap &&
      heap->state < State::suspect)
    return say("The growth is native memory, outside its {} heap.", heap->heap->runtime);
  return {};
}

std::string limit_words(std::optional<Bytes> limit) { return limit ? format_bytes(*limit) : "none"; }

}  // namespace

void tell_place_of_growth(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target;
  if (!is_suspected(target.verdicts, Resource::memory)) return;
  const auto& memory = target.verdicts.at(Resource::memory);
  explanation.add(Topic::piles,
                  (memory.process ? process_words(*memory.process) : Paragraph()) + part_of_growth(target, memory));
}

void tell_limit_change(const Subject& subject, Explanation& explanation) {
  const auto& change = subject.target.limit_change;
  if (!change) return;
  const auto words = say("Its limit was {} from {} to {}, {} ago.", change->lowered() ? "lowered" : "raised",
                         limit_words(change->from), limit_words(change->to),
                         format_duration(std::max(subject.report.time - change->time, Seconds::zero())));
  explanation.add(Topic::finding, change->lowered() ? words : Paragraph::detail(words));
}

}  // namespace memscout::output
