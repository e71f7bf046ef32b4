#include "agent/output/terminal/top_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "agent/base/text.h"
#include "agent/output/terminal/table.h"
#include "agent/output/words/node_words.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

constexpr std::size_t kShortestName = 20;
constexpr std::size_t kFewestClusterRows = 10;
constexpr std::size_t kMostNodesNamed = 10;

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

/// A target, and the node to show beside it, if any.
struct TopEntry {
  const TargetReport* target;
  std::string_view node;
};

/// "12 targets, 1 leaking, 0 suspect".
std::string top_counts(const std::vector<TopEntry>& entries, std::uint64_t left_out) {
  const auto count = [&](State state) {
    return std::ranges::count_if(entries, [&](const TopEntry& entry) {
      return !entry.target->verdicts.empty() && worst_verdict(entry.target->verdicts).second->state == state;
    });
  };
  auto text =
      fmt::format("{} targets, {} leaking, {} suspect", entries.size(), count(State::leaking), count(State::suspect));
  const auto troubled = std::ranges::count_if(entries, [](const auto& one) { return !one.target->findings.empty(); });
  if (troubled > 0) text += fmt::format(", {} with findings", troubled);
  if (left_out > 0) text += fmt::format(", {} smaller ones left out", left_out);
  return text;
}

std::vector<std::string> untraced_lines(const Report& report) {
  std::map<std::string, std::vector<std::string>> down;
  for (const auto& probe : report.probes) {
    if (probe.problem) down[*probe.problem].push_back(probe.name);
  }
  std::vector<std::string> lines;
  lines.reserve(down.size());
  for (const auto& [problem, names] : down)
    lines.push_back(fmt::format("Not traced ({}): {}", fmt::join(names, ", "), problem));
  return lines;
}

std::string top_screen_text(const std::vector<std::string>& heading, const std::vector<TopEntry>& entries,
                            TopLayout layout, bool with_nodes) {
  // However much the heading has to say, the worst are shown.
  const auto room = minus_or_zero(layout.rows, heading.size() + 4);
  const auto shown =
      std::min<std::size_t>(entries.size(), with_nodes ? std::max<std::size_t>(room, kFewestClusterRows) : room);
  TableRows rows{{"TARGET", "STATE", "SHAPE", "HELD", "CACHE", "LIMIT", "GROWTH", "TIME LEFT", "THREADS", "NOTES"}};
  for (std::size_t i = 0; i < shown; ++i) rows.push_back(top_row(*entries[i].target));
  if (with_nodes) {
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i].emplace(rows[i].end() - 1, i == 0 ? "NODE" : entries[i - 1].node);
  } else {
    shorten_names(rows, layout.columns);  // not in a cluster, where a name is there to be pasted into the next command
  }

  std::string text;
  for (const auto& line : heading) text += printable(line) + "\n";
  text += "\n" + format_table(rows, "lllrrrrrr");
  if (shown < entries.size()) text += fmt::format("and {} more\n", entries.size() - shown);
  return text;
}

}  // namespace

std::string render_top(const Report& report, TopLayout layout) {
  std::vector<TopEntry> entries;
  entries.reserve(report.targets.size());
  for (const auto& target : report.targets) entries.push_back({&target});
  std::vector heading{fmt::format("{}: {}", report.node, top_counts(entries, report.targets_left_out))};
  if (report.speedup != 1) heading.back() += fmt::format(" (sped up {:g} times)", report.speedup);
  for (const auto& line : node_headlines(report.node_itself)) heading.push_back(line.text());
  for (const auto& line : untraced_lines(report)) heading.push_back(line);
  return top_screen_text(heading, entries, layout, /*with_nodes=*/false);
}

std::string render_cluster_top(const std::vector<Report>& reports, const std::vector<std::string>& gaps,
                               TopLayout layout) {
  std::vector<TopEntry> entries;
  std::uint64_t left_out = 0;
  std::vector<std::string> heading = gaps;
  std::map<std::string, std::vector<std::string>> untraced_nodes;
  for (const auto& report : reports) {
    for (const auto& target : report.targets) entries.push_back({&target, report.node});
    left_out += report.targets_left_out;
    for (const auto& line : node_headlines(report.node_itself)) heading.push_back(report.node + ": " + line.text());
    for (const auto& line : untraced_lines(report)) untraced_nodes[line].push_back(report.node);
  }
  for (const auto& [line, nodes] : untraced_nodes) heading.push_back(some_of(nodes) + ": " + line);
  heading.insert(heading.begin(), fmt::format("{} {} answered: {}", reports.size(),
                                              reports.size() == 1 ? "node" : "nodes", top_counts(entries, left_out)));
  std::ranges::stable_sort(entries,
                           [](const auto& one, const auto& other) { return is_worse(*one.target, *other.target); });
  return top_screen_text(heading, entries, layout, /*with_nodes=*/true);
}

std::string some_of(const std::vector<std::string>& nodes) {
  const auto named = std::span(nodes).first(std::min(nodes.size(), kMostNodesNamed));
  const auto more = nodes.size() - named.size();
  return fmt::format("{}{}", fmt::join(named, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace memscout::output
