#include "agent/daemon/event_log.h"

#include <spdlog/pattern_formatter.h>
#include <unistd.h>

#include <array>
#include <string>
#include <variant>

#include "agent/base/text.h"
#include "agent/daemon/log_queue.h"

namespace memscout::daemon {
namespace {

std::string log_line(Severity severity, std::string_view event, const LogFields& fields) {
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  const auto text = format_event(event, fields);
  spdlog::memory_buf_t line;
  spdlog::pattern_formatter("time=%Y-%m-%dT%H:%M:%S.%eZ level=%l %v", spdlog::pattern_time_type::utc)
      .format({"memscout", kLevels.at(static_cast<std::size_t>(severity)), text}, line);
  return fmt::to_string(line);
}

/// Never destroyed: its thread may be in a write that does not return.
LogQueue& standard_error() {
  static auto* const queue = new LogQueue(STDERR_FILENO, [](std::uint64_t lines) {
    return log_line(Severity::warning, "log_gap", {{"lines_dropped", std::to_string(lines)}});
  });
  return *queue;
}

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

void write_to_log(const VerdictChanged& change) {
  const auto& verdict = change.verdict;
  LogFields fields{{"target", change.target},
                   {"resource", std::string(name_of(change.resource))},
                   {"from", std::string(name_of(change.from))},
                   {"to", std::string(name_of(verdict.state))},
                   {"shape", std::string(name_of(verdict.shape))}};
  if (verdict.growth) fields.emplace_back("growth_per_second", fmt::format("{:.6g}", verdict.growth->per_second));
  if (verdict.exhaustion) {
    fields.emplace_back("bound", name_of(verdict.exhaustion->bound));
    fields.emplace_back("seconds_left", fmt::format("{:.0f}", verdict.exhaustion->left.count()));
  }
  if (verdict.explained_by) fields.emplace_back("explained_by", name_of(*verdict.explained_by));
  log_event(verdict.state == State::leaking ? Severity::warning : Severity::info, "verdict", fields);
}

void write_raised_or_cleared(const std::string& event, bool raised, const LogFields& fields) {
  log_event(raised ? Severity::warning : Severity::info, raised ? event : event + "_cleared", fields);
}

void write_to_log(const FindingChanged& change) {
  write_raised_or_cleared("finding", change.raised,
                          {{"target", change.target}, {"reason", std::string(name_of(change.reason))}});
}

void write_to_log(const NumaFindingChanged& change) {
  write_raised_or_cleared("numa_finding", change.raised,
                          {{"target", change.target}, {"reason", std::string(name_of(change.reason))}});
}

void write_to_log(const LimitChanged& changed) {
  const auto bytes = [](std::optional<Bytes> limit) { return limit ? std::to_string(*limit) : "none"; };
  log_event(
      Severity::info, "limit_changed",
      {{"target", changed.target}, {"from_bytes", bytes(changed.change.from)}, {"to_bytes", bytes(changed.change.to)}});
}

void write_to_log(const ProblemChanged& change) {
  write_raised_or_cleared("problem", change.raised, {{"part", change.parts}, {"cause", change.cause}});
}

void write_to_log(const Died& death) {
  const auto& post_mortem = death.post_mortem;
  const auto& kill = post_mortem.kill;
  LogFields fields{{"target", kill.target.name}};
  if (post_mortem.oom_killed) fields.emplace_back("bound", kill.bound ? name_of(*kill.bound) : "unknown");
  if (kill.limit) fields.emplace_back("limit_bytes", std::to_string(*kill.limit));
  // Not the victim's command, which is its main thread's name: a program may put anything there.
  if (kill.victim) fields.emplace_back("pid", std::to_string(kill.victim->pid));
  if (kill.unwatched_since) fields.emplace_back("while_down", "true");
  if (!kill.caused_by.empty() && kill.caused_by != kill.target.name) fields.emplace_back("caused_by", kill.caused_by);
  const auto ending = post_mortem.ending.value_or(Ending());
  if (ending.exit_code) fields.emplace_back("exit_code", std::to_string(*ending.exit_code));
  if (ending.signal) fields.emplace_back("signal", std::to_string(*ending.signal));
  if (!post_mortem.verdicts.empty()) {
    const auto [resource, verdict] = worst_verdict(post_mortem.verdicts);
    fields.emplace_back("last_state", name_of(verdict->state));
    fields.emplace_back("resource", name_of(resource));
  }
  log_event(Severity::warning, post_mortem.oom_killed ? "oom_kill" : "death", fields);
}

void write_to_log(const PassFinished& /*pass*/) {}
void write_to_log(const PassFailed& failure) { log_event(Severity::error, "pass_failed", {{"cause", failure.cause}}); }
void write_to_log(const StateSetAside& state) {
  log_event(Severity::warning, "state_set_aside", {{"cause", state.cause}});
}
void write_to_log(const SettingsReloaded& settings) {
  log_event(Severity::info, "reloaded", {{"workloads", std::to_string(settings.workloads)}});
}
void write_to_log(const ProfilerNote& note) { log_event(Severity::info, "profile", {{"message", note.message}}); }

}  // namespace

std::string format_event(std::string_view event, const LogFields& fields) {
  auto line = fmt::format("event={}", event);
  for (const auto& [key, value] : fields) line += fmt::format(" {}={}", key, log_value(value));
  return line;
}

void log_event(Severity severity, std::string_view event, const LogFields& fields) {
  standard_error().add(log_line(severity, event, fields));
}

void flush_log(std::chrono::milliseconds longest) { standard_error().flush(longest); }

std::uint64_t log_lines_dropped() { return standard_error().dropped(); }

void log_as_sink(const Event& event) {
  std::visit([](const auto& each) { write_to_log(each); }, event);
}

}  // namespace memscout::daemon
