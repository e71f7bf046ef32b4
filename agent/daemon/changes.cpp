#include "agent/daemon/changes.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

namespace memscout::daemon {
namespace {

void add_verdict_changes(const std::string& subject, const TargetVerdicts& before, const TargetVerdicts& after,
                         std::vector<Event>& events) {
  for (const auto& [resource, verdict] : after) {
    const auto* earlier = verdict_on(before, resource);
    const auto from = earlier != nullptr ? earlier->state : State::learning;
    if (from != verdict.state) events.emplace_back(VerdictChanged{subject, resource, from, verdict});
  }
}

template <typename Change, typename Reason>
void add_reason_changes(const std::string& target, const std::vector<Reason>& before, const std::vector<Reason>& after,
                        std::vector<Event>& events) {
  for (const auto reason : after) {
    if (std::ranges::count(before, reason) == 0) events.emplace_back(Change{target, reason, true});
  }
  for (const auto reason : before) {
    if (std::ranges::count(after, reason) == 0) events.emplace_back(Change{target, reason, false});
  }
}

std::vector<FindingReason> finding_reasons(const TargetReport& target) {
  std::vector<FindingReason> reasons(target.findings.size());
  std::ranges::transform(target.findings, reasons.begin(), &Finding::reason);
  return reasons;
}

/// What is wrong with the agent or the node, in words, with the parts that it affects.
std::map<std::string, std::string> problems_in(const Report& report) {
  std::map<std::string, std::string> problems;
  const auto add = [&](const std::string& part, const std::string& problem) {
    if (problem.empty()) return;
    auto& parts = problems[problem];
    parts += (parts.empty() ? "" : ",") + part;
  };
  for (const auto& probe : report.probes) add("probe." + probe.name, probe.problem.value_or(""));
  add("state", report.state_problem.value_or(""));
  add("config", report.config_problem.value_or(""));
  add("numa", report.numa.sample.error);
  add("kubelet", report.numa.sample.memory_checkpoint.error);
  add("kubelet", report.numa.sample.cpu_checkpoint.error);
  if (report.numa.restart && report.numa.restart->blocked())
    add("kubelet", "its next restart may fail; see `memscout numa`");
  if (report.targets_left_out > 0) add("targets", "there are more than targets.max, so only the largest are kept");
  return problems;
}

}  // namespace

std::vector<Event> changes_between(const Report& before, const Report& after) {
  std::vector<Event> events;
  const auto earlier_problems = problems_in(before);
  const auto problems = problems_in(after);
  for (const auto& [cause, parts] : problems) {
    if (!earlier_problems.contains(cause)) events.emplace_back(ProblemChanged{parts, cause, true});
  }
  for (const auto& [cause, parts] : earlier_problems) {
    if (!problems.contains(cause)) events.emplace_back(ProblemChanged{parts, cause, false});
  }

  add_verdict_changes("node", before.node_itself.verdicts, after.node_itself.verdicts, events);
  const TargetReport unknown;
  std::unordered_map<std::string_view, const TargetReport*> earlier_targets;
  for (const auto& target : before.targets) earlier_targets[target.sample.identity.name] = &target;
  for (const auto& target : after.targets) {
    const auto& name = target.sample.identity.name;
    const auto& earlier = *earlier_targets.try_emplace(name, &unknown).first->second;
    add_verdict_changes(name, earlier.verdicts, target.verdicts, events);
    if (target.limit_change && target.limit_change->time == after.time)
      events.emplace_back(LimitChanged{name, *target.limit_change});
    add_reason_changes<FindingChanged>(name, finding_reasons(earlier), finding_reasons(target), events);
    add_reason_changes<NumaFindingChanged>(name, earlier.numa.reasons(), target.numa.reasons(), events);
  }
  return events;
}

}  // namespace memscout::daemon
