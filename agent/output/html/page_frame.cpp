#include "agent/output/html/page_frame.h"

#include "agent/output/html/svg_axes.h"
#include "agent/output/html/svg_chart.h"
#include "agent/output/html/svg_markup.h"

namespace memscout::output {
namespace {

constexpr std::string_view kPageStyle = R"(
:root{color-scheme:light dark;--paper:#fff;--ink:#1f2328;--faint:#57606a;--line:#d0d7de;--well:#f6f8fa;--link:#0550ae;
--bad:#a40e26;--bad-back:#ffdfdc;--warn:#6c4400;--warn-back:#fceeb5;--good:#116329;--good-back:#dafbe1;
--flame:#ffd8b5;--flame-other:#ffe7c2;--blamed:#ff9f8f}
@media(prefers-color-scheme:dark){:root{--paper:#0d1117;--ink:#e6edf3;--faint:#9198a1;--line:#30363d;--well:#161b22;
--link:#79c0ff;--bad:#ffc1ba;--bad-back:#67060c;--warn:#f8e3a1;--warn-back:#4b2900;--good:#aff5b4;--good-back:#04370f;
--flame:#5a2c0a;--flame-other:#4d3508;--blamed:#a3251d}}
body{margin:0;background:var(--paper);color:var(--ink);font:15px/1.5 system-ui,sans-serif}
main{max-width:1000px;margin:0 auto;padding:16px 20px 40px;overflow-wrap:anywhere}
h1{font-size:22px;margin:4px 0 0}h2{font-size:17px;margin:24px 0 8px;border-bottom:1px solid var(--line)}
h3{font-size:15px;margin:16px 0 6px}p{margin:8px 0}a{color:var(--link)}
code{font:13px ui-monospace,monospace;background:var(--well);padding:1px 4px;border-radius:4px}
.faint,th{color:var(--faint);font-size:13px;font-weight:400}
.badge{font-size:13px;font-weight:600;padding:2px 9px;border-radius:12px;white-space:nowrap;vertical-align:middle;
background:var(--well);color:var(--faint)}
.badge.leaking{background:var(--bad-back);color:var(--bad)}.badge.suspect{background:var(--warn-back);color:var(--warn)}
.badge.stable{background:var(--good-back);color:var(--good)}
.wide{overflow-x:auto}table{border-collapse:collapse;width:100%}
th,td{text-align:left;padding:5px 8px;border-bottom:1px solid var(--line);overflow-wrap:normal}
td.name{overflow-wrap:anywhere;min-width:12em}.number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}
td.bar{width:35%}.bar div{height:10px;border-radius:2px;background:#218bff}.bar div.spare{background:#8c959f}
.chart{display:block;width:100%;margin-top:12px}
.flame{position:relative;overflow:hidden}
.flame div{position:absolute;box-sizing:border-box;height:20px;font:12px/18px ui-monospace,monospace;text-indent:3px;
border:1px solid var(--paper);border-radius:3px;background:var(--flame);white-space:nowrap;overflow:hidden;
text-overflow:ellipsis;cursor:pointer}
.flame .other{background:var(--flame-other)}.flame .blamed{background:var(--blamed)}.flame div:hover{border-color:var(--ink)}
)";

// A click on a frame of a flame graph stretches it to the full width.
constexpr std::string_view kPageScript = R"(
for (const graph of document.querySelectorAll(".flame")) {
  const frames = new Map([...graph.children].map(frame => [frame, [frame.style.left, frame.style.width].map(parseFloat)]));
  graph.addEventListener("click", event => {
    const [start, span] = frames.get(event.target) ?? [0, 100];
    for (const [frame, [left, width]] of frames) {
      const from = Math.max(left, start), to = Math.min(left + width, start + span);
      frame.hidden = to - from < 0.001;
      frame.style.left = `${100 * (from - start) / span}%`;
      frame.style.width = `${100 * (to - from) / span}%`;
    }
  });
}
)";

}  // namespace

std::string page_document(std::string_view title, std::string_view html) {
  // The policy is in the page too, so that it still holds in a saved copy.
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{} · memscout</title><style>{}{}</style></head>
<body><main>{}</main><script>{}</script></body></html>
)",
                     escape_markup(title), kPageStyle, chart_style(), html, kPageScript);
}

std::string page_section(std::string_view heading, std::string_view html) {
  return html.empty() ? "" : fmt::format("<section><h2>{}</h2>{}</section>\n", escape_markup(heading), html);
}

std::string page_paragraphs(const std::vector<std::string>& paragraphs) {
  std::string html;
  for (const auto& paragraph : paragraphs) {
    auto text = escape_markup(paragraph);
    for (auto open = text.find('`'); open != std::string::npos; open = text.find('`', open)) {
      const auto close = text.find('`', open + 1);
      if (close == std::string::npos) break;
      text.replace(close, 1, "</code>").replace(open, 1, "<code>");
    }
    html += "<p>" + text + "</p>\n";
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
