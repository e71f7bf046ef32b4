// What to do about the worst verdict.

#include <algorithm>
#include <chrono>

#include "agent/base/text.h"
#include "agent/output/words/pile_words.h"
#include "agent/output/words/profile_words.h"
#include "agent/output/words/tellers.h"
#include "memscout/workload.h"

namespace memscout::output {
namespace {

/// As in an interpreter, where another profile would show no more.
bool openers_are_in_doubt(const TargetReport& target) {
  return target.profile && std::ranges::any_of(target.profile->evidence, [](const StackSet& set) {
           return set.kind.name == name_of(Resource::descriptors) && !set.doubt.empty();
         });
}

Paragraph where_to_look(const Subject& subject, Resource resource, const Verdict& verdict) {
  const auto& target = subject.target;
  if (target.sample.identity.kind == kSandboxKind) return "Look inside the pod for the container that grows.";
  if (resource == Resource::descriptors && openers_are_in_doubt(target)) {
    return "Go by what piles up to find the part of the program that opens them.";
  }
  if (verdict.growing_part == Part::pinned) {
    return say(
        "Look for buffers that are registered with io_uring, RDMA or VFIO and never unregistered. A ring lists its own "
        "in `/proc/PID/fdinfo`.");
  }
  if (verdict.tmpfs) {
    return say("Find what writes to {} and never deletes. Files there outlast a restart of the process.",
               verdict.tmpfs->path);
  }
  const auto advice = resource->advice != nullptr ? resource->advice(target.sample, verdict.growing_type) : "";
  // There is advice only for what no profile sees, such as mappings or the kernel's memory. The target may have a
  // profile all the same, of some other growth.
  if (!advice.empty()) return Paragraph::with_code(advice);
  auto words = target.profile ? profile_next_step(*target.profile) : Paragraph();
  const auto name = shell_word(target.sample.identity.name);
  if (!words.empty()) {
    if (subject.saved) return words;
    return words + Paragraph::detail(say(
                       "`memscout explain {} --html report.html` saves this with its charts, for a bug report.", name));
  }
  if (const auto& wait = target.profile_wait) {
    return say(
        "It has waited {} for its turn to be profiled, behind more urgent suspects. `memscout explain {} --profile`, "
        "as root on the node, does not wait.",
        format_duration(*wait), name);
  }
  if (subject.just_profiled) return "A longer profile may catch the growth that this one did not.";
  return say("To find the code that {}, run `memscout explain {} --profile` as root on the node.", resource->culprit,
             name);
}

/// It is said apart from what was measured.
Paragraph server_lead(const TargetSample& sample, Resource resource) {
  if (!sample.server || resource->unit != Unit::bytes) return {};
  return Paragraph::with_code(fmt::format("A lead, not a measurement: in {} the usual causes are {}.",
                                          sample.server->name, sample.server->lead));
}

/// A cache that fills looks like a leak until it is full, and only its owner knows its size.
Paragraph how_to_declare_a_cache(const TargetSample& sample, Resource resource, const Verdict& verdict) {
  const bool may_be_cache = resource->unit == Unit::bytes && verdict.shape != Shape::crash_loop &&
                            verdict.growing_part != Part::pinned && !verdict.tmpfs &&
                            verdict.growing_type != MemoryType::kernel;
  if (!may_be_cache || verdict.state != State::leaking) return {};
  return say("If it is a cache with a bound, give its size as `expected_size` under `leaks.workloads`, for `{}`.",
             sample.identity.workload);
}

Paragraph leak_advice(const Subject& subject, Resource resource, const Verdict& verdict) {
  if (!verdict.growth && verdict.state == State::suspect && verdict.earlier_leak_per_second) {
    return "Wait: it is reported as fixed once it has clearly grown less than before, and as leaking if it has not.";
  }
  Paragraph steps;
  if (verdict.state == State::suspect) {
    steps += "Nothing alerts yet: this becomes leaking if the growth goes on, and clears if it stops.";
  }
  steps += piles_advice(subject.target.piles, resource);
  steps += server_lead(subject.target.sample, resource);
  steps += where_to_look(subject, resource, verdict);
  if (verdict.steps) {
    steps += say("Ask what runs every {}: a reload, a sync or a garbage collection.",
                 format_duration(verdict.steps->period));
  }
  if (verdict.state == State::leaking && verdict.exhaustion) {
    if (verdict.exhaustion->left < std::chrono::days(1))
      steps += "A restart buys time, but takes the evidence with it.";
    const auto bound = verdict.exhaustion->bound;
    if ((bound == Bound::node || bound == Bound::eviction) && !subject.target.sample.limit) {
      steps += "Give it a memory limit, so that it cannot take its neighbours down.";
    }
  }
  const auto& profile = subject.target.profile;
  if (profile && !profile->heaps.empty() && profile->heaps.front().lost_growth) return steps;
  return steps + how_to_declare_a_cache(subject.target.sample, resource, verdict);
}

}  // namespace

void tell_leak_advice(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target;
  if (target.verdicts.empty() || !target.running()) return;
  const auto [resource, verdict] = worst_verdict(target.verdicts);
  if (verdict->state >= State::suspect) explanation.add(Topic::next_step, leak_advice(subject, resource, *verdict));
}

}  // namespace memscout::output
