#include "agent/output/words/explanation.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/profile_output.h"
#include "agent/output/words/explanation_oom.h"
#include "agent/output/words/numa_words.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

using Paragraphs = std::vector<std::string>;

constexpr std::string_view kProfileAdviceStart = "To find the code that ";
constexpr std::string_view kProfileAdviceEnd = " as root on the node.";
constexpr std::uint64_t kIdleThreadsWorthTelling = 20;
constexpr Bytes kUsualKernelStackBytes = 16 * kKiB;  // on x86-64 and arm64

std::string join_sentences(Paragraphs sentences) {
  std::erase(sentences, "");
  return fmt::to_string(fmt::join(sentences, " "));
}

std::string time_left_words(const TargetSample& sample, Resource resource, const Verdict& verdict) {
  if (!verdict.exhaustion) return "";
  const auto bound = verdict.exhaustion->bound;
  const auto left = format_time_left(verdict.exhaustion->left);
  if (bound == Bound::node && resource == Resource::memory) {
    if (!sample.limit) return fmt::format("It has no limit; the node runs out in {}.", left);
    return fmt::format("The node runs out in {}, before its limit of {} is reached.", left,
                       format_bytes(*sample.limit));
  }
  if (bound == Bound::numa_node) return fmt::format("The NUMA nodes that it is bound to run out in {}.", left);
  std::string size;
  if (const auto* room = exhausted_room(sample, verdict)) {
    size = " of " + (resource->unit == Unit::count ? std::to_string(room->limit) : format_bytes(room->limit));
  }
  return fmt::format("It reaches {}{} in {}.", bound_words(bound), size, left);
}

std::string restart_words(const Verdict& verdict) {
  if (verdict.restarts == 0 || verdict.shape == Shape::crash_loop) return "";
  return fmt::format("It has been followed through {} restart{}.", verdict.restarts, verdict.restarts == 1 ? "" : "s");
}

std::string memory_paragraph(std::string_view subject, const TargetSample& sample, const Verdict& verdict) {
  Paragraphs sentences{verdict_sentences(subject, Resource::memory, verdict),
                       time_left_words(sample, Resource::memory, verdict)};
  if (verdict.growing_type && verdict.state >= State::suspect) {
    sentences.push_back(fmt::format("The growth is {}, not cache.", memory_type_words(*verdict.growing_type)));
  }
  if (const auto& memory = sample.memory) {
    sentences.push_back(
        fmt::format("It holds {}{}.", held_by_type_words(*memory),
                    sample.limit && !verdict.exhaustion ? ", under a limit of " + format_bytes(*sample.limit) : ""));
    if (memory->cache > memory->held() / 10 && memory->cache >= kMiB) {
      sentences.push_back(
          fmt::format("Another {} is cache that the kernel can take back; most usage graphs include it.",
                      format_bytes(memory->cache)));
    }
  }
  sentences.push_back(restart_words(verdict));
  return join_sentences(sentences);
}

std::string idle_thread_words(const TargetSample& sample) {
  if (!sample.tasks || sample.tasks->threads == 0 || sample.tasks->idle.value_or(0) < kIdleThreadsWorthTelling)
    return "";
  const auto threads = sample.tasks->threads;
  const auto idle = std::min(*sample.tasks->idle, threads);
  const auto stacks = sample.memory ? sample.memory->kernel_stacks : std::nullopt;
  return fmt::format(
      "{} of its {} threads are idle. They pin about {} of kernel stacks, and what they have touched of their own "
      "stacks.",
      idle, threads, format_bytes(idle * (stacks ? *stacks / threads : kUsualKernelStackBytes)));
}

std::string zombie_words(const TargetSample& sample) {
  const auto zombies = sample.tasks ? sample.tasks->zombies.value_or(0) : 0;
  if (zombies == 0) return "";
  return zombies == 1 ? "It has 1 zombie, a process that ended and was never waited for."
                      : fmt::format("It has {} zombies, processes that ended and were never waited for.", zombies);
}

std::string task_paragraph(std::string_view subject, const TargetSample& sample, Resource resource,
                           const Verdict& verdict) {
  const bool threads = resource == Resource::threads;
  auto evidence = threads ? idle_thread_words(sample) : resource == Resource::processes ? zombie_words(sample) : "";
  const bool eventful =
      verdict.state >= State::suspect || verdict.shape == Shape::plateau || verdict.shape == Shape::fixed;
  if (!eventful) {
    const bool level = threads && verdict.state == State::stable && verdict.shape == Shape::flat;
    return join_sentences({level ? "Threads are level." : "", evidence});
  }
  if (const auto amount = resource->read(sample); amount && evidence.empty()) {
    evidence = fmt::format("It has {}.", format_amount(resource, static_cast<double>(*amount)));
  }
  const bool kept = threads && verdict.state == State::stable && verdict.shape == Shape::plateau;
  return join_sentences({verdict_sentences(subject, resource, verdict), time_left_words(sample, resource, verdict),
                         evidence,
                         kept ? "Go and many thread pools keep the threads that a burst of load needed." : ""});
}

Paragraphs verdict_paragraphs(const TargetReport& target) {
  const auto& name = target.sample.identity.name;
  if (target.gone && !target.verdicts.empty()) {  // between two starts, as in CrashLoopBackOff
    const auto [resource, verdict] = worst_verdict(target.verdicts);
    return {verdict_sentences(name, resource, *verdict) + " It was killed, and is not running now."};
  }
  if (target.gone) return {fmt::format("{} has ended.", name)};
  if (target.verdicts.empty()) return {fmt::format("{} is not judged, since the configuration ignores it.", name)};
  Paragraphs paragraphs;
  for (const auto& [resource, verdict] : verdicts_worst_first(target.verdicts)) {
    const bool memory = resource == Resource::memory;
    const auto subject = paragraphs.empty() ? name : memory ? "Its memory" : "It";
    auto paragraph = memory ? memory_paragraph(subject, target.sample, *verdict)
                            : task_paragraph(subject, target.sample, resource, *verdict);
    if (paragraph == "Threads are level." && !paragraphs.empty()) {
      paragraphs.back() += " " + paragraph;
    } else if (!paragraph.empty()) {
      paragraphs.push_back(std::move(paragraph));
    }
  }
  return paragraphs;
}

/// For pasting into a shell, whatever the workload called itself.
std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-@:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string where_to_look(const TargetReport& target, Resource resource, const Verdict& verdict) {
  const auto& sample = target.sample;
  const auto advice = resource->advice != nullptr ? resource->advice(sample, verdict.growing_type) : "";
  if (!advice.empty()) return std::string(advice);
  const auto name = shell_word(sample.identity.name);
  if (target.profile && !target.profile->evidence.empty()) {
    return fmt::format(
        "Start at the code named above. `memscout explain {} --html report.html` saves this with a flame graph, for a "
        "bug report.",
        name);
  }
  return fmt::format("{}{}, run `memscout explain {} --profile`{}", kProfileAdviceStart, resource->culprit, name,
                     kProfileAdviceEnd);
}

std::string leak_advice(const TargetReport& target, Resource resource, const Verdict& verdict) {
  Paragraphs steps;
  if (!verdict.growth && verdict.state == State::suspect && verdict.earlier_leak_per_second) {
    return "Wait: it is reported as fixed once it has clearly grown less than before, and as leaking if it has not.";
  }
  if (verdict.state == State::suspect)
    steps.emplace_back("Nothing alerts yet: this becomes leaking if the growth goes on, and clears if it stops.");
  steps.push_back(where_to_look(target, resource, verdict));
  if (verdict.steps) {
    steps.push_back(fmt::format("Ask what runs every {}: a reload, a sync or a garbage collection.",
                                format_duration(verdict.steps->period)));
  }
  if (verdict.state == State::leaking && verdict.exhaustion) {
    if (verdict.exhaustion->left < std::chrono::days(1)) {
      steps.emplace_back("A restart buys time, but takes the evidence with it.");
    }
    if (verdict.exhaustion->bound == Bound::node && resource == Resource::memory && !target.sample.limit) {
      steps.emplace_back("Give it a memory limit, so that it cannot take its neighbours down.");
    }
  }
  return join_sentences(steps);
}

Paragraphs next_step_paragraphs(const TargetReport& target) {
  Paragraphs steps;
  if (!target.verdicts.empty() && !target.gone) {
    const auto [resource, verdict] = worst_verdict(target.verdicts);
    if (verdict->state >= State::suspect) steps.push_back(leak_advice(target, resource, *verdict));
  }
  if (target.post_mortem) steps.push_back(post_mortem_advice(*target.post_mortem));
  if (steps.empty() && !target.verdicts.empty() && !target.gone && target.numa.reasons().empty()) {
    steps.emplace_back(target.verdicts.at(Resource::memory).state == State::learning ? "Ask again in a few minutes."
                                                                                     : "Nothing needs doing.");
  }
  if (!steps.empty()) steps.front().insert(0, "What next: ");
  return steps;
}

}  // namespace

const Room* exhausted_room(const TargetSample& sample, const Verdict& verdict) {
  if (!verdict.exhaustion) return nullptr;
  const auto room = std::ranges::find(sample.rooms, verdict.exhaustion->bound, &Room::bound);
  return room == sample.rooms.end() ? nullptr : &*room;
}

std::string_view bound_words(Bound bound) {
  return std::array{"its limit",
                    "its pod's limit",
                    "the node's memory",
                    "its NUMA nodes' memory",
                    "the pid limit",
                    "its memory.high",
                    "the kubelet's eviction threshold",
                    "its heap's maximum",
                    "its metaspace's maximum",
                    "its maximum of direct memory",
                    "its limit on open files",
                    "vm.max_map_count",
                    "fs.mount-max"}
      .at(static_cast<std::size_t>(bound));
}

std::vector<std::string> explain_profile(const Profile& profile) {
  Paragraphs paragraphs;
  const auto text = profile_paragraphs(profile);
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (end > start) paragraphs.push_back(text.substr(start, end - start));
  }
  return paragraphs;
}

std::string without_advice_to_profile(std::string paragraph) {
  const auto start = paragraph.find(kProfileAdviceStart);
  const auto end = paragraph.rfind(kProfileAdviceEnd);
  if (start > end || end == std::string::npos) return paragraph;
  return paragraph.replace(start, end + kProfileAdviceEnd.size() - start, "Start at the code that the profile names.");
}

Explanation explain_in_parts(const TargetReport& target, const Report& report) {
  Explanation parts{.verdicts = verdict_paragraphs(target),
                    .numa = numa_paragraphs(target.numa),
                    .next_steps = next_step_paragraphs(target)};
  if (target.profile) parts.profile = explain_profile(*target.profile);
  if (const auto& post_mortem = target.post_mortem) {
    parts.post_mortem.push_back(post_mortem_words(*post_mortem, report.time));
    if (post_mortem->profile && post_mortem->profile != target.profile) {
      const auto headline = profile_headline(*post_mortem->profile);
      if (!headline.empty()) parts.post_mortem.push_back("From the last profile before the kill: " + headline);
    }
  }
  for (auto* part : {&parts.verdicts, &parts.post_mortem, &parts.profile, &parts.numa, &parts.next_steps}) {
    std::ranges::transform(*part, part->begin(), printable);
  }
  return parts;
}

std::vector<std::string> explain(const TargetReport& target, const Report& report) {
  const auto parts = explain_in_parts(target, report);
  Paragraphs all;
  for (const auto* part : {&parts.verdicts, &parts.post_mortem, &parts.profile, &parts.numa, &parts.next_steps}) {
    all.insert(all.end(), part->begin(), part->end());
  }
  return all;
}

}  // namespace memscout::output
