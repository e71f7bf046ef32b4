#include "agent/daemon/kubernetes/pod_notice.h"

#include <algorithm>
#include <cctype>

#include "agent/analysis/verdict/cause.h"
#include "agent/base/text.h"
#include "agent/output/words/endings.h"
#include "agent/output/words/evidence_words.h"
#include "agent/output/words/finding_words.h"
#include "agent/output/words/memory_words.h"
#include "agent/output/words/numa_words.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::daemon {
namespace {

/// "no_headroom" as Kubernetes writes a reason: "NoHeadroom".
std::string as_reason(std::string_view name) {
  std::string reason;
  bool word_starts = true;
  for (const char letter : name) {
    if (letter != '_') reason += word_starts ? static_cast<char>(std::toupper(letter)) : letter;
    word_starts = letter == '_';
  }
  return reason;
}

std::string reason_for(FindingReason reason) { return as_reason(name_of(reason)); }
std::string reason_for(NumaReason reason) { return "Numa" + as_reason(name_of(reason)); }

/// Without its reason and message. Nothing outside a pod.
std::optional<PodNotice> notice_about(const TargetIdentity& target, WallTime time) {
  if (!target.pod || target.pod_uid.empty()) return std::nullopt;
  PodNotice notice{.pod = *target.pod, .pod_uid = target.pod_uid, .time = time};
  if (target.kind == "k8s_sandbox") notice.pod.container.clear();  // it is the whole pod
  return notice;
}

std::string container_words(const PodContainer& pod) {
  return pod.container.empty() ? "The pod" : "Container " + pod.container;
}

/// As for the alert: remote memory is only a fault where placement was asked for.
bool is_fault(const TargetNuma& numa, NumaReason reason) { return reason != NumaReason::remote || numa.pinned; }

/// Another workload may be another tenant's.
TargetNuma without_other_names(TargetNuma numa) {
  const auto hide_filler = [&numa](auto& finding) {
    if (finding && finding->filler && finding->filler->target != numa.name)
      finding->filler->target = "Another workload";
  };
  hide_filler(numa.remote);
  hide_filler(numa.node_pressure);
  hide_filler(numa.node_thrashing);
  if (numa.caused_kill) numa.caused_kill->victim = "another workload";
  return numa;
}

std::string leak_message(const PodContainer& pod, Resource resource, const Verdict& verdict) {
  auto text = output::verdict_sentences(container_words(pod), resource, verdict);
  if (const auto& end = verdict.exhaustion)
    text += fmt::format(" It reaches {} in {}.", output::bound_words(end->bound), output::format_time_left(end->left));
  return text;
}

/// It does not name the pod whose allocation failed, which may be another tenant's, nor the victim's command, which
/// is the name of a thread.
std::string kill_message(const PodContainer& pod, const OomKill& kill) {
  auto text = container_words(pod) + " had a process killed for lack of memory";
  if (kill.bound) text += fmt::format(", at {}", output::bound_words(*kill.bound));
  if (kill.bound && kill.limit) text += " of " + format_bytes(*kill.limit);
  return text + ".";
}

std::string cause_message(const Cause& cause, const Profile& profile) {
  const auto* evidence = evidence_on(cause.resource, profile);
  return (evidence != nullptr ? output::evidence_clause(*evidence, profile) : "The cause is " + cause.name) + ".";
}

std::optional<PodNotice> death_notice(const PostMortem& death) {
  auto notice = notice_about(death.kill.target, death.kill.time);
  if (!notice || !(death.oom_killed || death.ran_out)) return std::nullopt;  // a rollout is no news
  notice->reason = death.oom_killed ? "OOMKill" : "DiedOfLeak";
  notice->message =
      death.oom_killed ? kill_message(notice->pod, death.kill)
                       : fmt::format("{} {}, most likely because of what it was leaking.", container_words(notice->pod),
                                     output::ending_words(death.ending.value_or(Ending())));
  if (!death.verdicts.empty()) {
    const auto [resource, verdict] = worst_verdict(death.verdicts);
    notice->message += fmt::format(" The verdict on {} then was {}.", name_of(resource), name_of(verdict->state));
  }
  const auto cause = death.profile ? analysis::cause_in(*death.profile, death.verdicts, death.kill.time) : std::nullopt;
  if (cause && death.verdicts.at(cause->resource).state == State::leaking)
    notice->message += " " + cause_message(*cause, *death.profile);
  return notice;
}

/// What is known of a target that has ended is no all-clear.
const TargetReport* running_target(const Report& report, const std::string& name) {
  const auto found = std::ranges::find(report.targets, name, [](const auto& one) { return one.sample.identity.name; });
  return found != report.targets.end() && found->running() ? &*found : nullptr;
}

std::optional<PodNotice> ending_notice(const TargetReport* target, WallTime now, std::string reason,
                                       std::string matter) {
  auto notice = target != nullptr ? notice_about(target->sample.identity, now) : std::nullopt;
  if (!notice) return std::nullopt;
  notice->reason = std::move(reason);
  notice->matter = std::move(matter);
  notice->warning = false;
  return notice;
}

std::optional<PodNotice> cleared_notice(const TargetReport* target, WallTime now, const std::string& finding) {
  auto notice = ending_notice(target, now, "FindingCleared", finding);
  if (notice) notice->message = fmt::format("{} no longer has the finding {}.", container_words(notice->pod), finding);
  return notice;
}

}  // namespace

std::vector<PodNotice> standing_notices(const TargetReport& target, WallTime now) {
  std::vector<PodNotice> notices;
  const auto blank = notice_about(target.sample.identity, now);
  if (!blank || !target.running()) return notices;
  const auto add = [&](std::string reason, std::string_view matter, std::string message) {
    auto& notice = notices.emplace_back(*blank);
    notice.reason = std::move(reason);
    notice.matter = matter;
    notice.message = std::move(message);
    notice.standing = true;
  };
  for (const auto& [resource, verdict] : target.verdicts) {
    if (verdict.state == State::leaking) add("Leaking", name_of(resource), leak_message(blank->pod, resource, verdict));
  }
  if (const auto* cause = cause_of_alarm(target))
    add("LeakCause", name_of(cause->resource), cause_message(*cause, *target.profile));
  for (auto finding : target.findings) {
    // Without another's larger part, the words name no pod of another tenant.
    if (auto* shared = std::get_if<SharedLimit>(&finding.figures)) shared->largest_part = 0;
    if (auto* pool = std::get_if<OversizedPool>(&finding.figures)) pool->thread_name.clear();
    const auto advice = output::finding_words(container_words(blank->pod), finding);
    add(reason_for(finding.reason()), "", (advice.verdict + advice.remedy).text());
  }
  const auto numa = without_other_names(target.numa);
  for (const auto reason : numa.reasons()) {
    if (!is_fault(numa, reason)) continue;
    const auto advice = output::numa_advice(numa, reason);
    add(reason_for(reason), "", (advice.verdict + advice.remedy).text());
  }
  if (numa.caused_kill && numa.caused_kill->is_recent(now)) {
    const auto advice = output::caused_kill_advice(*numa.caused_kill);
    add("NumaCausedKill", "", (advice.verdict + advice.remedy).text());
  }
  return notices;
}

std::optional<PodNotice> notice_of(const Event& event, const Report& report) {
  if (const auto* death = std::get_if<Died>(&event)) return death_notice(death->post_mortem);
  if (const auto* change = std::get_if<VerdictChanged>(&event); change != nullptr && change->from == State::leaking) {
    // After a restart it is a suspect again, which is no end of the leak.
    const auto* reason = change->verdict.state == State::stable ? "LeakEnded" : "VerdictChanged";
    auto notice = ending_notice(running_target(report, change->target), report.time, reason,
                                std::string(name_of(change->resource)));
    if (notice) notice->message = leak_message(notice->pod, change->resource, change->verdict);
    return notice;
  }
  if (const auto* change = std::get_if<FindingChanged>(&event); change != nullptr && !change->raised)
    return cleared_notice(running_target(report, change->target), report.time, reason_for(change->reason));
  if (const auto* change = std::get_if<NumaFindingChanged>(&event); change != nullptr && !change->raised) {
    const auto* target = running_target(report, change->target);
    if (target != nullptr && is_fault(target->numa, change->reason))
      return cleared_notice(target, report.time, reason_for(change->reason));
  }
  return std::nullopt;
}

}  // namespace memscout::daemon
