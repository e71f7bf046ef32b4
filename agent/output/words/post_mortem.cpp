// The paragraphs on a target's last death.

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/words/endings.h"
#include "agent/output/words/finding_words.h"
#include "agent/output/words/kill_accounts.h"
#include "agent/output/words/memory_words.h"
#include "agent/output/words/numa_words.h"
#include "agent/output/words/profile_words.h"
#include "agent/output/words/tellers.h"
#include "agent/output/words/times.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

std::string kill_cause_words(const OomKill& kill) {
  if (!kill.bound) return "The kernel did not say which limit was reached.";
  std::string text;
  if (kill.bound == Bound::numa_node) {
    text = fmt::format("Memory ran out on NUMA {}, to which an allocation was confined", format_nodes(kill.numa_nodes));
  } else if (kill.bound == Bound::node) {
    text = "The whole node ran out of memory";
  } else {
    text =
        fmt::format("It reached {}{}", bound_words(*kill.bound), kill.limit ? " of " + format_bytes(*kill.limit) : "");
  }
  text += " (inferred).";
  if (!kill.caused_by.empty() && kill.caused_by != kill.target.name) {
    text += fmt::format(" The allocation that failed was made by {}.", kill.caused_by);
  }
  return text;
}

std::string when_words(WallTime then, WallTime now) {
  return fmt::format("{} ago, at {}", format_duration(std::max(now - then, Seconds(0))),
                     format_moment(then.time_since_epoch().count()));
}

Paragraph oom_kill_words(const PostMortem& post_mortem, WallTime now) {
  const auto& kill = post_mortem.kill;
  const auto victim =
      kill.victim ? fmt::format("{} (pid {})", kill.victim->command, kill.victim->pid) : "one of its processes";
  const auto when = kill.unwatched_since ? fmt::format("while no agent was running, between {} and {}",
                                                       format_moment(kill.unwatched_since->time_since_epoch().count()),
                                                       format_moment(kill.time.time_since_epoch().count()))
                                         : when_words(kill.time, now);
  auto text = fmt::format("The kernel killed {} for lack of memory {}", victim, when);
  text += post_mortem.kills > 1 ? fmt::format(", the last of {} kills. ", post_mortem.kills) : ". ";
  text += kill_cause_words(kill);
  if (!kill.victim || kill.victim->anon + kill.victim->shmem + kill.victim->file == 0) return text;
  return text + Paragraph::detail(say("The process had {}.", list_of_sizes({{kill.victim->anon, "anonymous memory"},
                                                                            {kill.victim->shmem, "shared memory"},
                                                                            {kill.victim->file, "mapped files"}})));
}

std::string other_death_words(const PostMortem& post_mortem, WallTime now) {
  return fmt::format("Its main process {} {}, {}. That was no OOM kill.",
                     ending_words(post_mortem.ending.value_or(Ending())), when_words(post_mortem.kill.time, now),
                     post_mortem.ran_out ? "most likely because of what it was leaking" : "while it was growing");
}

/// The worst verdict, and every other that was suspect or leaking.
Paragraph last_verdict_words(const TargetVerdicts& verdicts) {
  Paragraph words;
  for (const auto& [resource, verdict] : verdicts_worst_first(verdicts)) {
    if (!words.empty() && verdict->state < State::suspect && resource != Resource::memory) continue;
    const bool usual = words.empty() && resource == Resource::memory;
    auto text = fmt::format("The verdict{} then was {}", usual ? "" : fmt::format(" on {}", resource->name),
                            name_of(verdict->state));
    if (verdict->growth) text += fmt::format(", at +{}", format_rate(resource, verdict->growth->per_second));
    if (const auto& end = verdict->exhaustion)
      text += fmt::format(", with {} to go until {}", format_time_left(end->left), bound_words(end->bound));
    words += text + ".";
  }
  return words;
}

Paragraph post_mortem_words(const TargetReport& target, WallTime now) {
  const auto& post_mortem = *target.post_mortem;
  const auto death =
      post_mortem.oom_killed ? oom_kill_words(post_mortem, now) : Paragraph(other_death_words(post_mortem, now));
  Paragraph before;
  if (const auto& memory = post_mortem.memory) {
    before += say("At the last reading before, the target held {}{}.", held_by_type_words(*memory),
                  memory->cache > 0 ? fmt::format(", beside {} of page cache", format_bytes(memory->cache)) : "");
  } else if (!post_mortem.kill.unwatched_since) {
    before += "It was too young to have been measured.";
  }
  const auto then = last_verdict_words(post_mortem.verdicts);
  return death + accounts_words(post_mortem) + Paragraph::detail(before) +
         (target.verdicts.empty() ? then : Paragraph::detail(then));
}

Paragraph post_mortem_advice(const TargetReport& target) {
  const auto& post_mortem = *target.post_mortem;
  const auto& kill = post_mortem.kill;
  if (!post_mortem.oom_killed) {
    if (!post_mortem.ran_out) return {};
    return say(
        "Read the last lines of that instance's log, as with `kubectl logs --previous` or `journalctl -u`. A restart "
        "does not mend a leak, so expect the same end again.");
  }
  if (kill.bound == Bound::numa_node) return say("Run `memscout numa` to see what fills those NUMA nodes.");
  if (const auto& change = target.limit_change;
      change && change->squeezed_a_level_target() && change->to == kill.limit) {
    return say(
        "It was level until its limit was lowered, so that is why it is killed. Put the limit back{}, or make it hold "
        "less.",
        change->from ? " to " + format_bytes(*change->from) : "");
  }
  if (auto advice = advice_from_accounts(post_mortem); !advice.empty()) return advice;
  if (const auto* finding = heap_that_could_not_fit(post_mortem)) {
    const bool is_told = std::ranges::count(target.findings, FindingReason::no_headroom, &Finding::reason) > 0;
    return is_told ? Paragraph() : finding_words("It", *finding).remedy;
  }
  if (is_suspected(post_mortem.verdicts, Resource::memory)) {
    return "It was growing when it was killed, so a higher limit would only put off the next kill." +
           (post_mortem.profile && !(target.cause && target.running()) ? profile_next_step(*post_mortem.profile)
                                                                       : Paragraph());
  }
  if (kill.unwatched_since) {
    return say(
        "Nothing saw what led up to the kill. The node's `dmesg` has the kernel's report, with the victim's size.");
  }
  if (kill.bound == Bound::node) {
    return say(
        "The kernel picks a large process, not always the guilty one: see in `memscout top` what else grows here.");
  }
  const auto* verdict = verdict_on(post_mortem.verdicts, Resource::memory);
  if (verdict == nullptr || verdict->state == State::learning) {
    return "It was killed too soon after a start to tell a leak from a limit that is too low. Try a higher limit, and "
           "see whether it levels off.";
  }
  return "No lasting growth was seen before the kill, which points to a burst or a limit that is too low. Raise the "
         "limit, or tell the runtime about it (GOMEMLIMIT, -Xmx, --max-old-space-size).";
}

}  // namespace

void tell_post_mortem(const Subject& subject, Explanation& explanation) {
  const auto& post_mortem = subject.target.post_mortem;
  if (!post_mortem) return;
  explanation.add(Topic::post_mortem, post_mortem_words(subject.target, subject.report.time));
  if (const auto* finding = heap_that_could_not_fit(*post_mortem)) {
    explanation.add(Topic::post_mortem, say("Its heap's maximum of {} could not fit in that limit.",
                                            format_bytes(*std::get<NoHeadroom>(finding->figures).heap_maximum)));
  } else if (post_mortem->profile && post_mortem->profile != subject.target.profile) {
    const auto headline = profile_headline(*post_mortem->profile);
    const auto words =
        say("From the last profile before the {}: {}", post_mortem->oom_killed ? "kill" : "end", headline);
    if (!headline.empty()) explanation.add(Topic::post_mortem, subject.target.cause ? Paragraph::detail(words) : words);
  }
  const bool has_remedy = post_mortem->oom_killed &&
                          std::ranges::count(subject.target.findings, FindingReason::spikes, &Finding::reason) > 0;
  if (!has_remedy) explanation.add(Topic::next_step, post_mortem_advice(subject.target));
}

}  // namespace memscout::output
