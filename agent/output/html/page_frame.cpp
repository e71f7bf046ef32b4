#include "agent/output/html/page_frame.h"

#include "agent/output/html/svg_chart.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/times.h"

namespace memscout::output {
namespace {

constexpr std::string_view kPageStyle =
#include "embedded/page.css.inc"
    ;
constexpr std::string_view kPageScript =
#include "embedded/flame.js.inc"
#include "embedded/list.js.inc"
    ;

}  // namespace

std::string page_document(std::string_view title, std::string_view html) {
  // The policy is in the page too, so that it still holds in a saved copy.
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'">
<title>{} · memscout</title><style>{}{}</style></head>
<body><main>{}</main><script>{}</script></body></html>
)",
                     escape_markup(title), kPageStyle, chart_style(), html, kPageScript);
}

std::string page_section(std::string_view heading, std::string_view html) {
  return html.empty() ? "" : fmt::format("<section><h2>{}</h2>{}</section>\n", escape_markup(heading), html);
}

std::string page_paragraphs(const std::vector<Paragraph>& paragraphs) {
  std::string html;
  for (const auto& paragraph : paragraphs) {
    html += "<p>";
    for (const auto& piece : paragraph.pieces()) {
      html += piece.code ? "<code>" + escape_markup(piece.text) + "</code>" : escape_markup(piece.text);
    }
    html += "</p>\n";
  }
  return html;
}

std::string state_badge(const TargetReport& target) {
  std::string_view state = target.gone ? "ended" : "ignored";
  if (!target.verdicts.empty()) state = name_of(worst_verdict(target.verdicts).second->state);
  return fmt::format(R"(<span class="badge {0}">{0}</span>)", state);
}

std::string report_byline(const Report& report) {
  return escape_markup(fmt::format("{} · {} · memscout {}{}", report.node,
                                   format_moment(report.time.time_since_epoch().count()), report.version,
                                   report.speedup == 1 ? "" : fmt::format(" at {:g}× speed", report.speedup)));
}

}  // namespace memscout::output
