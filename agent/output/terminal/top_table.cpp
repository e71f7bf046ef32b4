#include "agent/output/terminal/top_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "agent/base/text.h"
#include "agent/output/terminal/table.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

using nlohmann::json;

constexpr std::size_t kShortestName = 20;

/// "-" where the reading is absent.
template <typename Format>
std::string top_cell(const json& object, const char* pointer, Format format) {
  const json::json_pointer place(pointer);
  return object.contains(place) ? format(object.at(place).get<double>()) : "-";
}

std::string top_notes(const json& target) {
  std::vector<std::string> notes;
  if (target.value("oom_kills", 0) > 0) notes.push_back(fmt::format("oom_kills={}", target.value("oom_kills", 0)));
  for (const auto& finding : target.value("/numa/findings"_json_pointer, json::array()))
    notes.push_back(finding.at("reason"));
  return fmt::to_string(fmt::join(notes, " "));
}

std::vector<std::string> top_row(const json& target) {
  const auto bytes = [](double amount) { return format_bytes(amount); };
  const std::string resource = target.value("resource", "memory");
  const auto verdict = target.value("verdicts", json::object()).value(resource, json::object());
  auto state = target.value("state", target.value("gone", false) ? "gone" : "ignored");
  if (resource != "memory") state += " " + resource;
  const auto shape = target.value("shape", "unknown");
  const auto known = Resource::named(resource);  // a newer agent may have others
  const auto rate = [&](double per_second) { return known ? format_rate(*known, per_second) : "-"; };
  const auto left = [&](double seconds) {
    return fmt::format("{} ({})", format_duration(Seconds(seconds)), verdict.at("exhaustion").value("bound", ""));
  };
  return {printable(target.at("target").get<std::string>()),
          state,
          shape == "unknown" ? "-" : shape,
          top_cell(target, "/memory/held_bytes", bytes),
          top_cell(target, "/memory/cache_bytes", bytes),
          top_cell(target, "/limit_bytes", bytes),
          top_cell(verdict, "/growth/per_second", rate),
          top_cell(verdict, "/exhaustion/seconds", left),
          top_cell(target, "/threads", [](double count) { return fmt::format("{:.0f}", count); }),
          top_notes(target)};
}

/// Cuts the names from the left, where paths are alike, until the table fits.
void shorten_names(TableRows& rows, std::size_t columns) {
  std::size_t others = 0;
  for (std::size_t i = 1; i < rows.front().size(); ++i) {
    std::size_t widest = 0;
    for (const auto& row : rows) widest = std::max(widest, text_width(row[i]));
    others += widest + 2;
  }
  const auto room = std::max<std::size_t>(minus_or_zero(columns, others), kShortestName);
  for (auto& row : rows) {
    std::string_view name = row.front();
    if (text_width(name) <= room) continue;
    while (text_width(name) >= room || printable_length(name) == 0) name.remove_prefix(1);
    row.front() = fmt::format("…{}", name);
  }
}

std::vector<std::string> top_heading(const json& answer) {
  const auto& targets = answer.at("targets");
  const auto count = [&](const char* state) {
    return std::count_if(targets.begin(), targets.end(),
                         [&](const json& target) { return target.value("state", "") == state; });
  };
  auto summary = fmt::format("{}: {} targets, {} leaking, {} suspect", answer.value("node", ""), targets.size(),
                             count("leaking"), count("suspect"));
  if (const auto left_out = answer.value("targets_left_out", 0))
    summary += fmt::format(", {} smaller ones left out", left_out);
  if (const auto speedup = answer.value("speedup", 1.0); speedup != 1)
    summary += fmt::format(" (sped up {:g} times)", speedup);

  std::map<std::string, std::vector<std::string>> down;
  for (const auto& [name, probe] : answer.at("probes").items()) {
    if (probe.contains("problem")) down[probe.at("problem")].push_back(name);
  }
  std::vector<std::string> lines{summary};
  for (const auto& [problem, names] : down)
    lines.push_back(fmt::format("Not traced ({}): {}", fmt::join(names, ", "), problem));
  return lines;
}

}  // namespace

Result<std::string> render_top(std::string_view targets_json, TopLayout layout) {
  try {
    const auto answer = json::parse(targets_json);
    const auto heading = top_heading(answer);
    const auto& targets = answer.at("targets");
    const auto shown = std::min<std::size_t>(targets.size(), minus_or_zero(layout.rows, heading.size() + 4));
    TableRows rows{{"TARGET", "STATE", "SHAPE", "HELD", "CACHE", "LIMIT", "GROWTH", "TIME LEFT", "THREADS", "NOTES"}};
    for (std::size_t i = 0; i < shown; ++i) rows.push_back(top_row(targets.at(i)));
    shorten_names(rows, layout.columns);

    std::string text;
    for (const auto& line : heading) text += printable(line) + "\n";
    text += "\n" + format_table(rows, "lllrrrrrr");
    if (shown < targets.size()) text += fmt::format("and {} more\n", targets.size() - shown);
    return text;
  } catch (const json::exception&) {
    return fail("the answer is not a list of targets; is that address a memscout agent?");
  }
}

}  // namespace memscout::output
