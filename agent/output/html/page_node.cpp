#include "agent/output/html/page_frame.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/parts/links.h"
#include "agent/output/html/parts/piles.h"
#include "agent/output/html/svg_chart.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/node_words.h"

namespace memscout::output {
namespace {

std::string node_charts(const NodeReport& node) {
  std::string html;
  for (const auto& [resource, verdict] : verdicts_worst_first(node.verdicts)) {
    const Plot plot{.title = fmt::format("{} over time", resource->title),
                    .resource = resource,
                    .chart = node.chart(resource),
                    .transitions = {{verdict->since, verdict->state}},
                    .verdict = *verdict};
    if (plot.chart.size() >= 2) html += fmt::format("<h3>{}</h3>{}\n", resource->title, chart_element(plot));
  }
  return html;
}

}  // namespace

std::string node_page(const Report& report, bool saved) {
  const auto& node = report.node_itself;
  const auto words = explain_node(report);
  auto html = fmt::format("{}<h1>The node {} {}</h1><div class=\"faint\">{}</div>\n", saved ? "" : kLinkToIndex,
                          escape_markup(report.node),
                          node.verdicts.empty() ? "" : state_badge({.verdicts = node.verdicts}), report_byline(report));
  for (const auto topic : {Topic::verdict, Topic::unseen, Topic::next_step})
    html += page_paragraphs(words.about(topic));
  html += piles_section(node.piles) + node_charts(node);
  return page_document(report.node,
                       saved ? html : html + downloads_section(std::string(kTheNode), report.node, nullptr));
}

}  // namespace memscout::output
