#include "agent/output/html/parts/types.h"

#include <algorithm>
#include <span>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/html/parts/trend.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/census_words.h"

namespace memscout::output {
namespace {

std::string type_row(const HeldStack& type, const StackSet& set, bool with_process) {
  const std::vector<double> levels(type.levels.begin(), type.levels.end());
  const auto curve =
      levels.empty()
          ? ""
          : trend_line(levels, fmt::format("from {} to {}", format_bytes(levels.front()), format_bytes(levels.back())));
  return fmt::format(
      R"(<tr><td class="name">{}{}</td><td class="number">+{}</td><td class="number extra">{:.0f}%</td><td class="number extra">{}</td><td>{}</td></tr>)",
      escape_markup(type.frames[type.blamed].label()),
      with_process ? fmt::format(R"( <span class="faint">in {}</span>)", escape_markup(type.process)) : "",
      format_bytes(type.held),
      100 * static_cast<double>(type.held) / static_cast<double>(std::max<std::uint64_t>(set.held, 1)),
      type.objects > 0U ? "+" + format_about(type.objects.value_or(0)) : "", curve);
}

}  // namespace

bool lists_types(const StackSet& set) {
  return !set.kind.has_code && !set.stacks.empty() && set.stacks.front().objects;
}

std::string types_table(const Profile& profile) {
  constexpr std::size_t kMostRows = 8;  // the downloads have the rest
  const auto set = std::ranges::find_if(profile.evidence, lists_types);
  if (set == profile.evidence.end() || !set->doubt.empty()) return "";
  const auto types = std::span(set->stacks).first(std::min(set->stacks.size(), kMostRows));
  const bool several_programs =
      std::ranges::count(types, types.front().process, &HeldStack::process) < std::ssize(types);
  auto html =
      fmt::format(R"(<table><tr><th>Type</th><th class="number">Growth in {}</th><th class="number extra">Share</th>)"
                  R"(<th class="number extra">Objects</th><th>Over time</th></tr>)",
                  format_duration(set->duration));
  for (const auto& type : types) html += type_row(type, *set, several_programs);
  return html + "</table>\n";
}

}  // namespace memscout::output
