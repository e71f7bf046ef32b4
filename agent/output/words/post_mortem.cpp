// The paragraphs on a target's last death.

#include <algorithm>

#include "agent/base/text.h"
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

std::string post_mortem_words(const PostMortem& post_mortem, WallTime now) {
  const auto& kill = post_mortem.kill;
  const auto victim =
      kill.victim ? fmt::format("{} (pid {})", kill.victim->command, kill.victim->pid) : "one of its processes";
  auto text = fmt::format("The kernel killed {} for lack of memory {} ago, at {}", victim,
                          format_duration(std::max(now - kill.time, Seconds(0))),
                          format_moment(kill.time.time_since_epoch().count()));
  text += post_mortem.kills > 1 ? fmt::format(", the last of {} kills. ", post_mortem.kills) : ". ";
  text += kill_cause_words(kill);
  if (kill.victim && kill.victim->anon + kill.victim->shmem + kill.victim->file > 0) {
    text += fmt::format(" The process had {}.", list_of_sizes({{kill.victim->anon, "heap"},
                                                               {kill.victim->shmem, "shared memory"},
                                                               {kill.victim->file, "mapped files"}}));
  }
  if (const auto& memory = post_mortem.memory) {
    text += fmt::format(" At the last reading before, the target held {}{}.", held_by_type_words(*memory),
                        memory->cache > 0 ? fmt::format(", beside {} of cache", format_bytes(memory->cache)) : "");
  } else {
    text += " It was too young to have been measured.";
  }
  if (const auto* verdict = verdict_on(post_mortem.verdicts, Resource::memory)) {
    text += fmt::format(" The verdict then was {}", name_of(verdict->state));
    text +=
        verdict->growth ? fmt::format(", at +{}.", format_rate(Resource::memory, verdict->growth->per_second)) : ".";
  }
  return text;
}

Paragraph post_mortem_advice(const PostMortem& post_mortem) {
  const auto& kill = post_mortem.kill;
  if (kill.bound == Bound::numa_node) return say("Run `memscout numa` to see what fills those NUMA nodes.");
  if (is_suspected(post_mortem.verdicts, Resource::memory)) {
    return "It was growing when it was killed, so a higher limit would only put off the next kill." +
           std::string(post_mortem.profile && !post_mortem.profile->evidence.empty() ? " Start at the code named above."
                                                                                     : "");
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
  explanation.add(Topic::post_mortem, post_mortem_words(*post_mortem, subject.report.time));
  if (post_mortem->profile && post_mortem->profile != subject.target.profile) {
    const auto headline = profile_headline(*post_mortem->profile);
    if (!headline.empty()) explanation.add(Topic::post_mortem, "From the last profile before the kill: " + headline);
  }
  explanation.add(Topic::next_step, post_mortem_advice(*post_mortem));
}

}  // namespace memscout::output
