#include "agent/daemon/event_log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "agent/base/text.h"

namespace memscout::daemon {
namespace {

std::string log_value(std::string_view raw) {
  auto text = printable(raw);
  if (!text.empty() && text.find_first_of(" \"=\\") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

State state_in(const TargetReport* target, Resource wanted) {
  const auto* verdict = target != nullptr ? verdict_on(target->verdicts, wanted) : nullptr;
  return verdict != nullptr ? verdict->state : State::learning;
}

void log_verdict_changes(const TargetReport* before, const TargetReport& after) {
  for (const auto& [resource, verdict] : verdicts_worst_first(after.verdicts)) {
    const auto earlier = state_in(before, resource);
    if (earlier == verdict->state) continue;
    LogFields fields{{"target", after.sample.identity.name},
                     {"resource", std::string(name_of(resource))},
                     {"from", std::string(name_of(earlier))},
                     {"to", std::string(name_of(verdict->state))},
                     {"shape", std::string(name_of(verdict->shape))}};
    if (verdict->growth) fields.emplace_back("growth_per_second", fmt::format("{:.6g}", verdict->growth->per_second));
    if (verdict->exhaustion) {
      fields.emplace_back("bound", name_of(verdict->exhaustion->bound));
      fields.emplace_back("seconds_left", fmt::format("{:.0f}", verdict->exhaustion->left.count()));
    }
    log_event(verdict->state == State::leaking ? Severity::warning : Severity::info, "verdict", fields);
  }
}

void log_finding_changes(const TargetReport* before, const TargetReport& after) {
  const auto earlier = before != nullptr ? before->numa.reasons() : std::vector<NumaReason>{};
  const auto now = after.numa.reasons();
  const auto log_missing = [&](const auto& reasons, const auto& others, Severity severity, const char* event) {
    for (const auto reason : reasons) {
      if (std::ranges::count(others, reason) > 0) continue;
      log_event(severity, event, {{"target", after.sample.identity.name}, {"reason", std::string(name_of(reason))}});
    }
  };
  log_missing(now, earlier, Severity::warning, "numa_finding");
  log_missing(earlier, now, Severity::info, "numa_finding_cleared");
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
  add("numa", report.numa.sample.error);
  add("kubelet", report.numa.sample.memory_checkpoint.error);
  add("kubelet", report.numa.sample.cpu_checkpoint.error);
  if (report.numa.restart && report.numa.restart->blocked())
    add("kubelet", "its next restart may fail; see `memscout numa`");
  if (report.targets_left_out > 0) add("targets", "there are more than targets.max, so only the largest are kept");
  return problems;
}

}  // namespace

std::string format_event(std::string_view event, const LogFields& fields) {
  auto line = fmt::format("event={}", event);
  for (const auto& [key, value] : fields) line += fmt::format(" {}={}", key, log_value(value));
  return line;
}

void log_event(Severity severity, std::string_view event, const LogFields& fields) {
  static const auto logger = [] {
    auto made = std::make_shared<spdlog::logger>("memscout", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("time=%Y-%m-%dT%H:%M:%S.%eZ level=%l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  logger->log(kLevels.at(static_cast<std::size_t>(severity)), spdlog::string_view_t(format_event(event, fields)));
}

void log_changes(const Report& before, const Report& after) {
  const auto earlier_problems = problems_in(before);
  const auto problems = problems_in(after);
  for (const auto& [problem, parts] : problems) {
    if (!earlier_problems.contains(problem))
      log_event(Severity::warning, "problem", {{"part", parts}, {"cause", problem}});
  }
  for (const auto& [problem, parts] : earlier_problems) {
    if (!problems.contains(problem))
      log_event(Severity::info, "problem_cleared", {{"part", parts}, {"cause", problem}});
  }

  std::unordered_map<std::string_view, const TargetReport*> earlier;
  for (const auto& target : before.targets) earlier[target.sample.identity.name] = &target;
  for (const auto& target : after.targets) {
    log_verdict_changes(earlier[target.sample.identity.name], target);
    log_finding_changes(earlier[target.sample.identity.name], target);
  }
}

void log_oom_kill(const PostMortem& post_mortem) {
  const auto& kill = post_mortem.kill;
  LogFields fields{{"target", kill.target.name}, {"bound", std::string(kill.bound ? name_of(*kill.bound) : "unknown")}};
  if (kill.limit) fields.emplace_back("limit_bytes", std::to_string(*kill.limit));
  if (kill.victim)
    fields.insert(fields.end(), {{"pid", std::to_string(kill.victim->pid)}, {"command", kill.victim->command}});
  if (!kill.caused_by.empty() && kill.caused_by != kill.target.name) fields.emplace_back("caused_by", kill.caused_by);
  if (const auto* verdict = verdict_on(post_mortem.verdicts, Resource::memory))
    fields.emplace_back("last_state", name_of(verdict->state));
  log_event(Severity::warning, "oom_kill", fields);
}

}  // namespace memscout::daemon
