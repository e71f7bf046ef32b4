#include <fmt/format.h>

#include <map>

#include "agent/base/text.h"
#include "agent/output/html/page_frame.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/node_words.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

std::string link_to_target(const std::string& name) {
  return fmt::format(R"(<a href="?target={}">{}</a>)", query_value(name), escape_markup(name));
}

std::string index_reasons(const TargetReport& target) {
  std::vector<std::string> reasons;
  if (!target.verdicts.empty()) {
    for (const auto& [resource, verdict] : verdicts_worst_first(target.verdicts)) {
      if (verdict->shape == Shape::unknown || (verdict->state < State::suspect && !reasons.empty())) continue;
      if (resource == Resource::memory) {
        reasons.emplace_back(name_of(verdict->shape));
      } else if (verdict->state >= State::suspect) {
        reasons.emplace_back(name_of(resource));
      }
    }
  }
  for (const auto& finding : target.findings) reasons.emplace_back(name_of(finding.reason()));
  if (target.post_mortem && target.post_mortem->ran_out) reasons.emplace_back("died of a leak");
  if (const auto& post_mortem = target.post_mortem; post_mortem && post_mortem->kills > 0) {
    reasons.push_back(fmt::format("{} OOM kill{}", post_mortem->kills, post_mortem->kills == 1 ? "" : "s"));
  }
  if (target.gone && !target.verdicts.empty()) reasons.emplace_back("not running");
  for (const auto reason : target.numa.reasons()) reasons.push_back(fmt::format("NUMA {}", name_of(reason)));
  return fmt::to_string(fmt::join(reasons, ", "));
}

std::string index_row(const TargetReport& target) {
  const auto& sample = target.sample;
  std::string growth;
  std::string left;
  if (!target.verdicts.empty()) {
    const auto [resource, verdict] = worst_verdict(target.verdicts);
    if (verdict->growth) growth = "+" + format_rate(resource, verdict->growth->per_second);
    if (verdict->exhaustion && !target.gone) left = format_duration(verdict->exhaustion->left);
  }
  auto html = fmt::format(R"(<tr><td class="name">{}</td><td>{}</td><td>{}</td>)", link_to_target(sample.identity.name),
                          state_badge(target), index_reasons(target));
  for (const auto& cell :
       {sample.memory ? format_bytes(sample.memory->held()) : "", sample.limit ? format_bytes(*sample.limit) : "",
        growth, left, sample.tasks ? std::to_string(sample.tasks->threads) : ""}) {
    html += fmt::format(R"(<td class="number">{}</td>)", cell);
  }
  return html + "</tr>\n";
}

std::vector<Paragraph> index_summary(const Report& report) {
  std::map<State, std::size_t> counts;
  for (const auto& target : report.targets) {
    if (!target.verdicts.empty()) ++counts[worst_verdict(target.verdicts).second->state];
  }
  std::vector<Paragraph> lines{say("{} leaking, {} suspect, {} stable and {} still learning.", counts[State::leaking],
                                   counts[State::suspect], counts[State::stable], counts[State::learning])};
  if (report.targets.empty()) lines = {say("No targets were found. `memscout doctor` says why.")};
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
  auto html = fmt::format("<h1>Targets, worst first</h1><div class=\"faint\">{}</div>{}", report_byline(report),
                          page_paragraphs(index_summary(report)));
  if (const auto& verdicts = report.node_itself.verdicts; !verdicts.empty()) {
    html += fmt::format(R"(<p><a href="?target={}">The node itself</a> {}</p>)", kTheNode,
                        state_badge({.verdicts = verdicts}));
  }
  if (!report.targets.empty()) {
    html += "<div class=\"wide\"><table><tr><th>Target</th><th>State</th><th>Why</th>";
    for (const char* heading : {"Held", "Limit", "Growth", "Time left", "Threads"}) {
      html += fmt::format(R"(<th class="number">{}</th>)", heading);
    }
    html += "</tr>\n";
    for (const auto& target : report.targets) html += index_row(target);
    html += "</table></div>";
  }
  return page_document(report.node, html);
}

}  // namespace memscout::output
