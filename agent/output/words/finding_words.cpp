#include "agent/output/words/finding_words.h"

#include <algorithm>
#include <variant>

#include "agent/base/text.h"
#include "agent/output/words/cpu_cost_words.h"
#include "agent/output/words/heap_words.h"
#include "agent/output/words/memory_words.h"
#include "agent/output/words/profile_words.h"
#include "agent/output/words/tellers.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

Paragraph stall_words(std::optional<double> stall_ratio) {
  if (!stall_ratio) return "This kernel does not say how much time that costs it.";
  return say("It waits for memory {} of the time.", format_percent(*stall_ratio));
}

Advice advise_on(std::string_view subject, const Throttled& throttled) {
  return {say("{} is throttled: it has reached its memory.high of {}, where the kernel slows it down instead of "
              "killing it.",
              subject, format_bytes(throttled.high)) +
              stall_words(throttled.stall_ratio),
          say("Raise memory.high, or make it hold less. systemd sets that from `MemoryHigh`, and a kubelet with "
              "MemoryQoS from the container's request and limit.")};
}

Advice advise_on(std::string_view subject, const Thrashing& thrashing) {
  const auto& rate = thrashing.refault_bytes_per_second;
  return {
      say("{} is thrashing: its limit of {} leaves too little room for the code, files and data that it uses, so it "
          "keeps reading them back from disk{}.",
          subject, format_bytes(thrashing.limit), rate ? ", " + format_bytes(*rate) + " a second" : "") +
          stall_words(thrashing.stall_ratio),
      "Raise the limit until they fit, or shrink its heap to leave them room. It may never be killed, and only "
      "stay slow."};
}

Advice ceiling_fit_words(std::string_view subject, const NoHeadroom& tight) {
  const auto* shrink = tight.filling == Part::server_cache ? "lower the size of its cache"
                       : tight.filling == Part::unshared
                           ? "run fewer workers"
                           : "lower the size of its shared memory, as shared_buffers does for PostgreSQL";
  return {say("{} will not fit: with {}, it needs up to {}, under a limit of {}. It gets there in {}.", subject,
              part_words(*tight.filling), format_bytes(tight.peak), format_bytes(tight.limit),
              format_time_left(tight.time_left.value_or(Seconds::zero()))),
          say("Raise the limit to `{}Mi`, or {}.", tight.suggested_limit / kMiB, shrink)};
}

Advice advise_on(std::string_view subject, const HeapFull& full) { return heap_full_words(subject, full); }

Advice advise_on(std::string_view subject, const NoHeadroom& tight) {
  if (tight.heap_maximum) return heap_fit_words(subject, tight);
  if (tight.filling) return ceiling_fit_words(subject, tight);
  const double share = static_cast<double>(tight.peak) / static_cast<double>(std::max<Bytes>(tight.limit, 1));
  return {
      say("{} has no headroom: it does not leak, but its peaks of {} take {} of its limit of {}. A little more load "
          "would get it killed.",
          subject, format_bytes(tight.peak), format_percent(share), format_bytes(tight.limit)),
      say("Raise the limit to `{}Mi`, which leaves room above the highest peak in its history, or make it hold "
          "less.",
          tight.suggested_limit / kMiB)};
}

Advice advise_on(std::string_view subject, const Spikes& spikes) {
  auto verdict = say("{} is killed by spikes, {} times in a row, and not by a leak.", subject, spikes.kills);
  if (spikes.floor) {
    verdict += say("Between them it holds a level {}{}.", format_bytes(*spikes.floor),
                   spikes.limit ? ", under a limit of " + format_bytes(*spikes.limit) : "");
  }
  return {verdict,
          "Find the request or job that allocates so much at once, and stream it, cap its size, or run fewer at a "
          "time. A higher limit helps only if the bursts have a bound."};
}

Advice advise_on(std::string_view subject, const Fragmentation& fragmentation) {
  return {say("{} has a fragmented heap: {}'s malloc keeps {} that the program has freed, beside {} in use.", subject,
              fragmentation.allocator, format_bytes(fragmentation.free), format_bytes(fragmentation.used)),
          "Have its allocator give that back." + Paragraph::with_code(fragmentation.setting)};
}

Advice advise_on(std::string_view subject, const HugePageBloat& bloat) {
  return {say("{} is bloated by huge pages: khugepaged has filled in about {} that the program never touched. It "
              "holds {} in transparent huge pages.",
              subject, format_bytes(bloat.bloat), format_bytes(bloat.huge_pages)),
          say("On the node, write 0 to `/sys/kernel/mm/transparent_hugepage/khugepaged/max_ptes_none`, or madvise to "
              "`enabled` beside it; or turn huge pages off for this program, as Go's `GODEBUG=disablethp=1` does. Then "
              "restart it to get the memory back.")};
}

Advice advise_on(std::string_view subject, const SharedLimit& shared) {
  auto verdict =
      say("{} shares a limit that is nearly used up: user {} has {} of the {} that `{}` allows across all containers, "
          "{} of them here.",
          subject, shared.user, shared.used, shared.limit, shared.setting, shared.own);
  if (shared.largest_part > shared.own) verdict += say("{} has {}.", shared.largest_holder, shared.largest_part);
  const bool of_watches = shared.setting.ends_with("watches");
  verdict += say("At the limit, any program of that user that starts to watch files fails with \"{}\".",
                 of_watches ? "no space left on device" : "too many open files");
  return {verdict,
          say("Raise `{}` on the node, or run the workloads as different users. If one part keeps growing, that "
              "program does not close its file watchers.",
              shared.setting)};
}

void add_busy_code(const BusyCode& code, Finding& finding) {
  if (auto* storm = std::get_if<FaultStorm>(&finding.figures); storm != nullptr && !code.faulting.empty())
    storm->code = code.faulting;
  if (auto* churn = std::get_if<ThreadChurn>(&finding.figures); churn != nullptr && !code.starting.empty())
    churn->code = code.starting;
}

Paragraph burst_next_step(const TargetReport& target) {
  const bool caught =
      target.profile && !target.profile->evidence.empty() && target.profile->evidence.front().kind.name == "burst";
  return caught ? profile_next_step(*target.profile) : Paragraph();
}

}  // namespace

Advice finding_words(std::string_view subject, const Finding& finding) {
  return std::visit([subject](const auto& figures) { return advise_on(subject, figures); }, finding.figures);
}

void tell_findings(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target;
  const bool growing = !target.verdicts.empty() && worst_verdict(target.verdicts).second->state >= State::suspect;
  for (auto finding : target.findings) {
    if (subject.just_profiled) add_busy_code(target.profile->busy_code, finding);
    // A stall hurts now, which is sooner than any leak runs out.
    const bool stalls = finding.reason() == FindingReason::throttled || finding.reason() == FindingReason::thrashing;
    const bool leads = (stalls || !growing) && explanation.about(Topic::lead).empty();
    const auto words = finding_words(leads ? target.sample.identity.name : "It", finding);
    explanation.add(leads ? Topic::lead : Topic::finding, words.verdict);
    const bool spikes = finding.reason() == FindingReason::spikes;
    explanation.add(Topic::next_step, words.remedy + (spikes ? burst_next_step(target) : Paragraph()));
  }
}

}  // namespace memscout::output
