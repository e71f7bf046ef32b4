#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/base/text.h"
#include "agent/output/html/page_frame.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/parts/target_table.h"
#include "agent/output/words/node_words.h"

namespace memscout::output {
namespace {

/// list.js brings these to life, and replaces what has the class "live".
constexpr std::string_view kListControls =
    R"(<form class="controls"><input type="search" id="filter" placeholder="Filter by name, workload, state or reason" aria-label="Filter">)"
    R"(<label><input type="checkbox" id="refresh" checked> Refresh every 10 s</label>)"
    R"(<span id="shown" class="faint" role="status"></span><span id="stale" role="alert"></span></form>)";

Paragraph kills_headline(const Report& report) {
  std::uint64_t kills = 0;
  std::size_t killed = 0;
  WallTime last{};
  for (const auto& target : report.targets) {
    const auto time = target.post_mortem ? target.post_mortem->time_of_last_oom_kill() : std::nullopt;
    if (!time) continue;
    kills += target.post_mortem->kills;
    ++killed;
    last = std::max(last, *time);
  }
  if (killed == 0) return {};
  const auto ago = format_duration(std::max(report.time - last, Seconds(0)));
  if (kills == 1) return say("1 OOM kill, {} ago.", ago);
  return say("{} OOM kills in {} target{}, the last {} ago.", kills, killed, killed == 1 ? "" : "s", ago);
}

std::vector<Paragraph> index_summary(const Report& report) {
  std::map<State, std::size_t> counts;
  for (const auto& target : report.targets) {
    if (!target.verdicts.empty()) ++counts[worst_verdict(target.verdicts).second->state];
  }
  std::vector<Paragraph> lines{say("{} leaking, {} suspect, {} stable and {} still learning.", counts[State::leaking],
                                   counts[State::suspect], counts[State::stable], counts[State::learning])};
  if (report.targets.empty()) lines = {say("No targets were found. `memscout doctor` says why.")};
  if (auto kills = kills_headline(report); !kills.empty()) lines.push_back(std::move(kills));
  for (auto& line : node_headlines(report.node_itself)) lines.push_back(std::move(line));
  if (report.targets_left_out > 0) {
    lines.push_back(say("The smallest {} are not watched; `targets.max` sets how many are.", report.targets_left_out));
  }
  if (const auto& skew = report.numa.skew; skew && skew->flagged) {
    lines.push_back(
        say("NUMA node {} is much fuller than node {}. `memscout numa` shows why.", skew->fullest, skew->emptiest));
  }
  if (report.numa.restart && report.numa.restart->blocked()) {
    lines.push_back(
        say("The kubelet may refuse its memory checkpoint when it next starts. `memscout numa` shows why."));
  }
  if (report.state_problem) lines.push_back(say("History is not being saved: {}", *report.state_problem));
  if (report.config_problem) lines.push_back(say("An edit is not in force: {}", *report.config_problem));
  return lines;
}

}  // namespace

std::string index_page(const Report& report) {
  auto summary =
      fmt::format(R"(<div class="faint">{}</div>{})", report_byline(report), page_paragraphs(index_summary(report)));
  if (const auto& verdicts = report.node_itself.verdicts; !verdicts.empty()) {
    summary += fmt::format(R"(<p><a href="?target={}">The node itself</a> {}</p>)", kTheNode,
                           state_badge({.verdicts = verdicts}));
  }
  std::vector<const TargetReport*> targets;
  targets.reserve(report.targets.size());
  for (const auto& target : report.targets) targets.push_back(&target);
  return page_document(
      report.node, fmt::format(R"(<h1>Targets, worst first</h1><div class="live">{}</div>{}<div class="live">{}</div>)",
                               summary, kListControls, target_table(targets, report)));
}

}  // namespace memscout::output
