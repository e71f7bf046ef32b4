#include "agent/output/words/node_words.h"

#include <string>
#include <string_view>

#include "agent/output/words/pile_words.h"
#include "agent/output/words/tellers.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

Paragraph node_level_words(const NodeReport& node, Resource resource) {
  if (!node.held.contains(resource)) return {};
  const auto amount = format_amount(resource, static_cast<double>(node.held.at(resource)));
  if (resource == Resource::mounts) return say("The host has {}.", amount);
  if (resource == Resource::dying_cgroups) return say("It has {}: removed, but not yet freed.", amount);
  return say("The kernel holds {} of unreclaimable slab, per-CPU and vmalloc memory{}.", amount,
             node.charges_known ? " that no target is charged for"
                                : ", with its targets' part, which cgroup v1 does not tell apart");
}

Paragraph node_time_left_words(const Verdict& verdict) {
  if (!verdict.exhaustion) return {};
  return say("It {} in {}.", verdict.exhaustion->bound == Bound::mounts ? "reaches fs.mount-max" : "runs out of memory",
             format_time_left(verdict.exhaustion->left));
}

Paragraph node_verdict_words(std::string_view who, Resource resource, const Verdict& verdict) {
  if (verdict.state == State::learning)
    return say("{} has not been seen for long enough to judge its {}.", who, resource->many);
  if (verdict.state == State::stable && verdict.shape == Shape::warm_up) {
    return say("{} is not leaking {}: the growth is slowing, or came with new targets.", who, resource->many);
  }
  return verdict_sentences(who, resource, verdict) + node_time_left_words(verdict);
}

Paragraph node_advice(Resource resource) {
  if (resource == Resource::mounts) {
    return "Find what mounts at those paths, often a volume plugin or a container that propagates its mounts to the "
           "host, and unmount what is stale. Each new container and unit is slower to start meanwhile.";
  }
  if (resource == Resource::dying_cgroups) {
    return say(
        "Find the job, timer or session that makes short-lived cgroups, and what each leaves behind. Files in a tmpfs "
        "pin their cgroup until they are deleted, and page cache until it is reclaimed, as writing to the parent's "
        "`memory.reclaim` does.");
  }
  return "Search the kernel's and its drivers' fixes for the part that grows, and check the processes that run outside "
         "any service. Restarting a container does not give this memory back: if nothing else does, drain the node and "
         "reboot it.";
}

}  // namespace

Explanation explain_node(const Report& report) {
  const auto& node = report.node_itself;
  Explanation explanation;
  bool learning = false;
  for (const auto& [resource, verdict] : verdicts_worst_first(node.verdicts)) {
    const auto who = explanation.about(Topic::verdict).empty() ? "The node " + report.node : "It";
    const auto words = node_verdict_words(who, resource, *verdict) + node_level_words(node, resource) +
                       piles_paragraph(node.piles, resource);
    const bool is_beside_the_point = verdict->state < State::suspect && !explanation.about(Topic::next_step).empty();
    explanation.add(Topic::verdict, is_beside_the_point ? Paragraph::detail(words) : words);
    if (verdict->state >= State::suspect) explanation.add(Topic::next_step, node_advice(resource));
    learning = learning || verdict->state == State::learning;
  }
  for (const auto& spot : node.blind_spots) {
    explanation.add(Topic::unseen, say("memscout cannot see {}: {}.", spot.what, spot.why));
  }
  if (explanation.about(Topic::next_step).empty() && node.blind_spots.empty()) {
    explanation.add(Topic::next_step,
                    learning ? "Ask again in a few minutes."
                             : say("Nothing needs doing for the node itself. `memscout top` shows its targets."));
  }
  return explanation;
}

std::vector<Paragraph> node_headlines(const NodeReport& node) {
  std::vector<Paragraph> lines;
  for (const auto& [resource, verdict] : verdicts_worst_first(node.verdicts)) {
    if (verdict->state < State::suspect) continue;
    std::string figures;
    if (verdict->growth) figures += ": +" + format_rate(resource, verdict->growth->per_second);
    if (verdict->exhaustion) figures += fmt::format(", {} left", format_time_left(verdict->exhaustion->left));
    lines.push_back(say("The node {} leaking {}{}. See `memscout explain node`.",
                        verdict->state == State::leaking ? "is" : "may be", resource->many, figures));
  }
  return lines;
}

void tell_node_leak(const Subject& subject, Explanation& explanation) {
  const auto* kernel = verdict_on(subject.report.node_itself.verdicts, Resource::kernel_memory);
  const auto* memory = verdict_on(subject.target.verdicts, Resource::memory);
  if (kernel == nullptr || kernel->state != State::leaking || memory == nullptr || !memory->exhaustion) return;
  if (memory->exhaustion->bound != Bound::node) return;
  explanation.add(Topic::verdict, say("Its time left is shorter because the node's kernel is leaking memory too; see "
                                      "`memscout explain node`."));
}

}  // namespace memscout::output
