#include "agent/output/terminal/explanation_view.h"

#include <algorithm>
#include <chrono>

#include "agent/base/text.h"
#include "agent/output/terminal/terminal_chart.h"
#include "agent/output/words/paragraph.h"

namespace memscout::output {

std::string worst_resource_chart(const TargetReport& target, WallTime now) {
  const auto resource = target.verdicts.empty() ? Resource::memory : worst_verdict(target.verdicts).first;
  const auto chart = target.chart(resource);
  if (chart.size() < 2) return "";
  // The chart of a target that has ended stops short of the present.
  const auto age = now - chart.back().time;
  const bool current = age < std::max<Seconds>(std::chrono::seconds(10), (chart.back().time - chart.front().time) / 30);
  return terminal_chart(chart, resource, current ? "now" : format_duration(age) + " ago");
}

std::string explanation_view(const std::vector<std::string>& paragraphs, const std::string& chart,
                             std::size_t columns) {
  std::string text;
  for (const auto& paragraph : paragraphs) {
    const bool first = text.empty();
    text += (first ? "" : "\n") + wrap_paragraph(paragraph, columns);
    if (first && !chart.empty()) text += "\n" + chart;
  }
  return text;
}

}  // namespace memscout::output
