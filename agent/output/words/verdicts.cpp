// The paragraphs on a target's verdicts, with the readings that bear on each.

#include <algorithm>
#include <utility>

#include "agent/base/text.h"
#include "agent/output/words/heap_words.h"
#include "agent/output/words/memory_words.h"
#include "agent/output/words/tellers.h"
#include "agent/output/words/verdict_words.h"
#include "memscout/workload.h"

namespace memscout::output {
namespace {

constexpr std::uint64_t kIdleThreadsWorthTelling = 20;
constexpr Bytes kUsualKernelStackBytes = 16 * kKiB;  // on x86-64 and arm64

Paragraph time_left_words(const TargetSample& sample, Resource resource, const Verdict& verdict) {
  if (!verdict.exhaustion) return {};
  const auto bound = verdict.exhaustion->bound;
  const auto left = format_time_left(verdict.exhaustion->left);
  if (bound == Bound::node) {
    if (!sample.limit) return say("It has no limit; the node runs out in {}.", left);
    return say("The node runs out in {}, before its limit of {} is reached.", left, format_bytes(*sample.limit));
  }
  if (bound == Bound::numa_node) return say("The NUMA nodes that it is bound to run out in {}.", left);
  if (bound == Bound::eviction)
    return say("The kubelet starts to evict pods in {}, before the node's memory is gone.", left);
  if (bound == Bound::tmpfs) {
    return verdict.exhaustion->left == Seconds::zero()
               ? say("Its tmpfs is full, so writes there fail.")
               : say("Its tmpfs is full in {}, and writes there then fail.", left);
  }
  const bool of_its_own = std::ranges::count(resource->bounds, bound) > 0;
  std::string size;
  if (const auto* room = exhausted_room(sample, verdict)) {
    const auto in_bytes = [bound](Resource each) {
      return each->unit == Unit::bytes && std::ranges::count(each->bounds, bound) > 0;
    };
    size = " of " +
           (std::ranges::none_of(Resource::all(), in_bytes) ? std::to_string(room->limit) : format_bytes(room->limit));
  }
  if ((has_piles(resource) || bound == Bound::huge_pages) && of_its_own &&
      verdict.exhaustion->left == Seconds::zero()) {
    return say("It has reached {}{}, so whatever needs one more fails.", bound_words(bound), size);
  }
  auto words =
      say("{} reaches {}{} in {}.", of_its_own ? "It" : "What comes with that leak", bound_words(bound), size, left);
  if (bound == Bound::high) words += "There it is not killed, but slowed almost to a stop.";
  return words;
}

Paragraph explained_growth_words(std::string_view who, Resource resource, const Verdict& verdict) {
  const auto what = resource == Resource::memory ? "grows by" : "gains";
  return say("{} {} {}, no more than its leak of {} accounts for.", who, what,
             format_rate(resource, verdict.growth->per_second), (*verdict.explained_by)->name);
}

Paragraph restart_words(const Verdict& verdict) {
  if (verdict.restarts == 0 || verdict.shape == Shape::crash_loop) return {};
  return Paragraph::detail(
      say("It has been followed through {} restart{}.", verdict.restarts, verdict.restarts == 1 ? "" : "s"));
}

/// The kernel's types say less than the parts, unless the parts are just those.
std::string held_words(const TargetReport& target) {
  const auto is_news = [&](Part part) { return part < Part::tmpfs && part != Part::native && target.parts[part] > 0; };
  return std::ranges::any_of(kAllParts, is_news) ? held_by_part_words(target.parts)
                                                 : held_by_type_words(*target.sample.memory);
}

Paragraph held_memory_words(const TargetReport& target, const Verdict& verdict) {
  const auto& sample = target.sample;
  Paragraph words;
  // gVisor keeps all that its containers hold, their page cache too, in one shared file.
  if (verdict.growing_type && verdict.state >= State::suspect && sample.identity.kind != kSandboxKind) {
    words += say("The growth is {}, not page cache.", memory_type_words(*verdict.growing_type));
  }
  if (const auto& memory = sample.memory) {
    words += say("It holds {}{}.", held_words(target),
                 sample.limit && !verdict.exhaustion ? ", under a limit of " + format_bytes(*sample.limit) : "");
    if (sample.hugetlb > 0U) words += say("It also has {} of reserved huge pages.", format_bytes(*sample.hugetlb));
    if (memory->cache > memory->held() / 10 && memory->cache >= kMiB) {
      words += say("Another {} is page cache that the kernel can take back; most usage graphs include it.",
                   format_bytes(memory->cache));
    }
  }
  return words;
}

Paragraph memory_paragraph(std::string_view who, const TargetReport& target, const Verdict& verdict) {
  // Where nothing grows, what it holds answers for the graph that the reader has seen.
  const auto held = held_memory_words(target, verdict);
  return verdict_sentences(who, Resource::memory, verdict) + time_left_words(target.sample, Resource::memory, verdict) +
         (verdict.state >= State::suspect ? Paragraph::detail(held) : held) + restart_words(verdict);
}

/// "Is not leaking" would seem to take back the sentence before, which may be about a heap inside that memory.
Paragraph calm_memory_beside_a_leak(const TargetReport& target, const Verdict& verdict) {
  return Paragraph::detail(say("As for its memory as a whole, {}.", calm_reason(Resource::memory, verdict)) +
                           held_memory_words(target, verdict) + restart_words(verdict));
}

Paragraph idle_thread_words(const TargetSample& sample) {
  const auto& tasks = sample.tasks;
  if (!tasks || tasks->threads == 0 || tasks->idle.value_or(0) < kIdleThreadsWorthTelling) return {};
  const auto idle = std::min(*tasks->idle, tasks->threads);
  const auto stacks = sample.memory ? sample.memory->kernel_stacks : std::nullopt;
  return say(
      "{} of its {} threads are idle. They pin about {} of kernel stacks, and what they have touched of their own "
      "stacks.",
      idle, tasks->threads, format_bytes(idle * (stacks ? *stacks / tasks->threads : kUsualKernelStackBytes)));
}

Paragraph zombie_words(const TargetSample& sample) {
  const auto zombies = sample.tasks ? sample.tasks->zombies.value_or(0) : 0;
  if (zombies == 0) return {};
  if (zombies == 1) return "It has 1 zombie, a process that ended and was never waited for.";
  return say("It has {} zombies, processes that ended and were never waited for.", zombies);
}

/// What the sample shows of a resource beyond its amount. It is told whatever the verdict.
Paragraph resource_details(const TargetSample& sample, Resource resource) {
  if (resource == Resource::threads) return idle_thread_words(sample);
  if (resource == Resource::processes) return zombie_words(sample);
  return {};
}

bool is_eventful(const Verdict& verdict) {
  return verdict.state >= State::suspect || verdict.shape == Shape::plateau || verdict.shape == Shape::fixed;
}

Paragraph eventful_paragraph(std::string_view who, const TargetSample& sample, Resource resource,
                             const Verdict& verdict) {
  if (verdict.heap) {
    const bool own_bound = verdict.exhaustion && verdict.exhaustion->bound == verdict.heap->pool;
    return verdict_sentences(who, resource, verdict) + heap_details(verdict) +
           (own_bound ? Paragraph() : time_left_words(sample, Resource::memory, verdict));
  }
  auto details = resource_details(sample, resource);
  if (const auto amount = resource->read(sample); amount && details.empty()) {
    details = say("It has {}.", format_amount(resource, static_cast<double>(*amount)));
  }
  auto words = verdict_sentences(who, resource, verdict) + time_left_words(sample, resource, verdict) + details;
  if (resource == Resource::threads && verdict.state == State::stable && verdict.shape == Shape::plateau) {
    words += "Go and many thread pools keep the threads that a burst of load needed.";
  }
  return words;
}

Paragraph calm_words(Resource resource, const Verdict& verdict) {
  if (verdict.heap) return calm_heap_words(verdict);
  const bool level = resource == Resource::threads && verdict.state == State::stable && verdict.shape == Shape::flat;
  return level ? "Threads are level." : "";
}

std::vector<Paragraph> live_verdict_paragraphs(const TargetReport& target) {
  const auto& sample = target.sample;
  const bool any_grows = worst_verdict(target.verdicts).second->state >= State::suspect;
  std::vector<Paragraph> paragraphs;
  for (const auto& [resource, verdict] : verdicts_worst_first(target.verdicts)) {
    const bool memory = resource == Resource::memory;
    const auto who = paragraphs.empty() ? sample.identity.name : memory ? "Its memory" : "It";
    const bool is_beside_the_point = any_grows && (verdict->state < State::suspect || verdict->explained_by);
    const auto add = [&](const Paragraph& words) {
      paragraphs.push_back(is_beside_the_point && !paragraphs.empty() ? Paragraph::detail(words) : words);
    };
    if (verdict->explained_by && verdict->growth) {
      add(explained_growth_words(who, resource, *verdict));
    } else if (memory && any_grows && verdict->state == State::stable) {
      add(calm_memory_beside_a_leak(target, *verdict));
    } else if (memory || is_eventful(*verdict)) {
      add(memory ? memory_paragraph(who, target, *verdict) : eventful_paragraph(who, sample, resource, *verdict));
    } else if (const auto details = resource_details(sample, resource); !details.empty()) {
      add(calm_words(resource, *verdict) + details);
    } else if (!paragraphs.empty()) {
      paragraphs.back() += Paragraph::detail(calm_words(resource, *verdict));
    }
  }
  return paragraphs;
}

}  // namespace

void tell_verdicts(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target;
  const auto& name = target.sample.identity.name;
  if (target.verdicts.empty()) {
    explanation.add(Topic::verdict, target.gone ? say("{} has ended.", name)
                                                : say("{} is not judged, since the configuration ignores it.", name));
  } else if (target.gone || (!target.running() && worst_verdict(target.verdicts).second->state >=
                                                      State::suspect)) {  // between two starts, as in CrashLoopBackOff
    const auto [resource, verdict] = worst_verdict(target.verdicts);
    const bool killed = !target.post_mortem ? target.gone : target.post_mortem->oom_killed;
    explanation.add(Topic::verdict, Paragraph(verdict_sentences(name, resource, *verdict)) +
                                        (killed ? "It was killed, and is not running now." : "It is not running now."));
  } else {
    // Beside a finding, that nothing leaks is no news.
    const bool is_background = (!target.findings.empty() || !target.numa.reasons().empty()) &&
                               worst_verdict(target.verdicts).second->state < State::suspect;
    for (auto& paragraph : live_verdict_paragraphs(target))
      explanation.add(Topic::verdict, is_background ? Paragraph::detail(std::move(paragraph)) : std::move(paragraph));
  }
}

}  // namespace memscout::output
