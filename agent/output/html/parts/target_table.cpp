#include "agent/output/html/parts/target_table.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/html/parts/status.h"
#include "agent/output/html/parts/trend.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

/// Of the resource that is suspect, or else of memory, with as much time before the growth as in it.
std::string target_trend(const TargetReport& target, const Report& report) {
  Seconds span = std::chrono::hours(1) / report.speedup;
  Resource resource = Resource::memory;
  if (!target.verdicts.empty()) {
    const auto [worst, verdict] = worst_verdict(target.verdicts);
    if (verdict->state >= State::suspect) resource = worst;
    if (verdict->growth) span = std::max(span, 2 * verdict->growth->observed);
  }
  return trend_line(resource, target.chart(resource), span);
}

std::string target_row(const TargetReport& target, const Report& report) {
  const auto& sample = target.sample;
  std::string growth;
  std::string left;
  if (!target.verdicts.empty()) {
    const auto [resource, verdict] = worst_verdict(target.verdicts);
    if (verdict->growth) growth = "+" + format_rate(resource, verdict->growth->per_second);
    if (verdict->exhaustion && !target.gone) left = format_duration(verdict->exhaustion->left);
  }
  return fmt::format(
      R"(<tr data-workload="{}"><td class="name">{}</td><td class="state">{}</td><td class="number left">{}</td><td class="why">{}</td>)"
      R"(<td>{}</td><td class="number">{}</td><td class="number held">{}</td><td class="number limit">{}</td>)"
      R"(<td class="number kills">{}</td><td class="number threads">{}</td></tr>)"
      "\n",
      escape_markup(sample.identity.workload), link_to_target(sample.identity.name), status_badges(target, report),
      left, status_reasons(target), target_trend(target, report), growth,
      sample.memory ? format_bytes(sample.memory->held()) : "", sample.limit ? format_bytes(*sample.limit) : "",
      oom_kills_summary(target, report), sample.tasks ? std::to_string(sample.tasks->threads) : "");
}

}  // namespace

std::string link_to_target(const std::string& name) {
  return fmt::format(R"(<a href="?target={}">{}</a>)", query_value(name), escape_markup(name));
}

std::string target_table(std::span<const TargetReport* const> targets, const Report& report) {
  if (targets.empty()) return "";
  std::string html =
      R"(<table class="targets"><thead><tr><th>Target</th><th>State</th><th class="number">Time left</th><th>Why</th><th>Trend</th>)";
  for (const char* heading : {"Growth", "Held", "Limit", "OOM kills", "Threads"}) {
    html += fmt::format(R"(<th class="number">{}</th>)", heading);
  }
  html += "</tr></thead><tbody>\n";
  for (const auto* target : targets) html += target_row(*target, report);
  return html + "</tbody></table>";
}

}  // namespace memscout::output
