#include "agent/output/explanation_oom.h"

#include <algorithm>
#include <vector>

#include "agent/output/explanation.h"
#include "agent/output/numa_words.h"
#include "agent/output/svg_axes.h"
#include "agent/output/verdict_words.h"
#include "memscout/text.h"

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

}  // namespace

std::string_view memory_type_words(MemoryType type) {
  return std::array{"heap", "tmpfs or shared memory", "kernel memory", "swap"}.at(static_cast<std::size_t>(type));
}

std::string held_by_type_words(const MemoryUse& memory) {
  std::vector<std::string> parts;
  for (const auto& [type, bytes] : {std::pair(MemoryType::anon, memory.anon),
                                    {MemoryType::shmem, memory.shmem},
                                    {MemoryType::kernel, memory.kernel.value_or(0)},
                                    {MemoryType::swap, memory.swap.value_or(0)}}) {
    if (bytes > 0) parts.push_back(fmt::format("{} of {}", format_bytes(bytes), memory_type_words(type)));
  }
  std::string text = parts.empty() ? "nothing" : parts.front();
  for (std::size_t part = 1; part < parts.size(); ++part)
    text += (part + 1 < parts.size() ? ", " : " and ") + parts[part];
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
  if (kill.victim) {
    text +=
        fmt::format(" The process had {} of heap, {} of shared memory and {} of mapped files.",
                    format_bytes(kill.victim->anon), format_bytes(kill.victim->shmem), format_bytes(kill.victim->file));
  }
  if (!post_mortem.memory) return text + " The target was too young to have been measured.";
  text += fmt::format(" At the last reading before, the target held {}, beside {} of cache.",
                      held_by_type_words(*post_mortem.memory), format_bytes(post_mortem.memory->cache));
  if (const auto& verdict = post_mortem.verdict) {
    text += fmt::format(" The verdict then was {}", name_of(verdict->state));
    text +=
        verdict->growth ? fmt::format(", at +{}.", format_rate(Resource::memory, verdict->growth->per_second)) : ".";
  }
  return text;
}

std::string post_mortem_advice(const PostMortem& post_mortem) {
  const auto& kill = post_mortem.kill;
  if (kill.bound == Bound::numa_node) return "Run `memscout numa` to see what fills those NUMA nodes.";
  if (post_mortem.verdict && post_mortem.verdict->state >= State::suspect) {
    return "It was growing when it was killed, so a higher limit would only put off the next kill.";
  }
  if (kill.bound == Bound::node) {
    return "The kernel picks a large process, not always the guilty one: see in `memscout top` what else grows here.";
  }
  return "No lasting growth was seen before the kill, which points to a burst or a limit that is too low. Raise the "
         "limit, or tell the runtime about it (GOMEMLIMIT, -Xmx, --max-old-space-size).";
}

}  // namespace memscout::output
