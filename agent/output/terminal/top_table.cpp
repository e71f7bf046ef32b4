#include "agent/output/terminal/top_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/base/text.h"
#include "agent/output/terminal/table.h"
#include "agent/output/words/node_words.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

constexpr std::size_t kShortestName = 20;

std::string top_notes(const TargetReport& target) {
  std::vector<std::string> notes;
  notes.reserve(target.findings.size());
  for (const auto& finding : target.findings) notes.emplace_back(name_of(finding.reason()));
  if (const auto kills = target.sample.oom_kills; kills > 0) notes.push_back(fmt::format("oom_kills={}", *kills));
  for (const auto reason : target.numa.reasons()) notes.emplace_back(name_of(reason));
  return fmt::to_string(fmt::join(notes, " "));
}

std::vector<std::string> top_row(const TargetReport& target) {
  std::string state = target.gone ? "gone" : "ignored";
  std::string shape = "-";
  std::string growth = "-";
  std::string left = "-";
  if (!target.verdicts.empty()) {
    const auto [resource, verdict] = worst_verdict(target.verdicts);
    state = name_of(verdict->state);
    if (resource != Resource::memory) state += fmt::format(" {}", name_of(resource));
    if (verdict->shape != Shape::unknown) shape = name_of(verdict->shape);
    if (verdict->growth) growth = format_rate(resource, verdict->growth->per_second);
    if (const auto& end = verdict->exhaustion)
      left = fmt::format("{} ({})", format_duration(end->left), name_of(end->bound));
  }
  const auto& sample = target.sample;
  return {sample.identity.name,
          state,
          shape,
          sample.memory ? format_bytes(sample.memory->held()) : "-",
          sample.memory ? format_bytes(sample.memory->cache) : "-",
          size_cell(sample.limit),
          growth,
          left,
          sample.tasks ? std::to_string(sample.tasks->threads) : "-",
          top_notes(target)};
}

/// Cuts the names from the left, where paths are alike, until the table fits.
void shorten_names(TableRows& rows, std::size_t columns) {
  std::size_t others = 0;
  for (std::size_t i = 1; i < rows.front().size(); ++i) {
    std::size_t widest = 0;
    for (const auto& row : rows) widest = std::max(widest, display_width(row[i]));
    others += widest + 2;
  }
  const auto room = std::max<std::size_t>(minus_or_zero(columns, others), kShortestName);
  for (auto& row : rows) row.front() = cut_start(row.front(), room);
}

std::vector<std::string> top_heading(const Report& report) {
  const auto count = [&](State state) {
    return std::ranges::count_if(report.targets, [&](const TargetReport& target) {
      return !target.verdicts.empty() && worst_verdict(target.verdicts).second->state == state;
    });
  };
  auto summary = fmt::format("{}: {} targets, {} leaking, {} suspect", report.node, report.targets.size(),
                             count(State::leaking), count(State::suspect));
  const auto troubled = std::ranges::count_if(report.targets, [](const auto& one) { return !one.findings.empty(); });
  if (troubled > 0) summary += fmt::format(", {} with findings", troubled);
  if (report.targets_left_out > 0) summary += fmt::format(", {} smaller ones left out", report.targets_left_out);
  if (report.speedup != 1) summary += fmt::format(" (sped up {:g} times)", report.speedup);

  std::map<std::string, std::vector<std::string>> down;
  for (const auto& probe : report.probes) {
    if (probe.problem) down[*probe.problem].push_back(probe.name);
  }
  std::vector<std::string> lines{summary};
  for (const auto& line : node_headlines(report.node_itself)) lines.push_back(line.text());
  for (const auto& [problem, names] : down) {
    lines.push_back(fmt::format("Not traced ({}): {}", fmt::join(names, ", "), problem));
  }
  return lines;
}

}  // namespace

std::string render_top(const Report& report, TopLayout layout) {
  const auto heading = top_heading(report);
  const auto& targets = report.targets;
  const auto shown = std::min<std::size_t>(targets.size(), minus_or_zero(layout.rows, heading.size() + 4));
  TableRows rows{{"TARGET", "STATE", "SHAPE", "HELD", "CACHE", "LIMIT", "GROWTH", "TIME LEFT", "THREADS", "NOTES"}};
  for (std::size_t i = 0; i < shown; ++i) rows.push_back(top_row(targets[i]));
  shorten_names(rows, layout.columns);

  std::string text;
  for (const auto& line : heading) text += printable(line) + "\n";
  text += "\n" + format_table(rows, "lllrrrrrr");
  if (shown < targets.size()) text += fmt::format("and {} more\n", targets.size() - shown);
  return text;
}

}  // namespace memscout::output
