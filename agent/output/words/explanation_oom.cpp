#include "agent/output/words/explanation_oom.h"

#include <algorithm>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/html/svg_axes.h"
#include "agent/output/words/explanation.h"
#include "agent/output/words/numa_words.h"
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

/// "1.2 GiB of heap, 3.0 MiB of swap and ...", without those that are 0.
std::string list_of_sizes(std::vector<std::pair<Bytes, std::string_view>> sizes) {
  std::erase_if(sizes, [](const auto& size) { return size.first == 0; });
  std::string text = sizes.empty() ? "nothing" : "";
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const char* before = index == 0 ? "" : index + 1 < sizes.size() ? ", " : " and ";
    text += fmt::format("{}{} of {}", before, format_bytes(sizes[index].first), sizes[index].second);
  }
  return text;
}

}  // namespace

std::string_view memory_type_words(MemoryType type) {
  return std::array{"heap", "tmpfs or shared memory", "kernel memory", "swap"}.at(static_cast<std::size_t>(type));
}

std::string held_by_type_words(const MemoryUse& memory) {
  return list_of_sizes({{memory.anon, memory_type_words(MemoryType::anon)},
                        {memory.shmem, memory_type_words(MemoryType::shmem)},
                        {memory.kernel.value_or(0), memory_type_words(MemoryType::kernel)},
                        {memory.swap.value_or(0), memory_type_words(MemoryType::swap)}});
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

std::string post_mortem_advice(const PostMortem& post_mortem) {
  const auto& kill = post_mortem.kill;
  if (kill.bound == Bound::numa_node) return "Run `memscout numa` to see what fills those NUMA nodes.";
  if (is_suspected(post_mortem.verdicts, Resource::memory)) {
    return "It was growing when it was killed, so a higher limit would only put off the next kill." +
           std::string(post_mortem.profile && !post_mortem.profile->evidence.empty() ? " Start at the code named above."
                                                                                     : "");
  }
  if (kill.bound == Bound::node) {
    return "The kernel picks a large process, not always the guilty one: see in `memscout top` what else grows here.";
  }
  const auto* verdict = verdict_on(post_mortem.verdicts, Resource::memory);
  if (verdict == nullptr || verdict->state == State::learning) {
    return "It was killed too soon after a start to tell a leak from a limit that is too low. Try a higher limit, and "
           "see whether it levels off.";
  }
  return "No lasting growth was seen before the kill, which points to a burst or a limit that is too low. Raise the "
         "limit, or tell the runtime about it (GOMEMLIMIT, -Xmx, --max-old-space-size).";
}

}  // namespace memscout::output
