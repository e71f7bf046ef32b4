#include "agent/cli/scan/scan_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "agent/base/text.h"
#include "agent/cli/scan/scan_words.h"
#include "agent/output/html/page_frame.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/json/model_json.h"
#include "agent/output/terminal/table.h"
#include "agent/output/words/times.h"

namespace memscout::cli {
namespace {

/// The ranking's columns up to here are words, and the rest numbers.
constexpr std::size_t kWordColumns = 3;

/// Those that the ranking shows unasked.
std::span<const ScannedWorkload> worth_listing(const ClusterScan& scan) {
  const auto& all = scan.workloads;
  if (all.size() <= kMaxPlottedSeries) return all;
  return {all.begin(), std::ranges::find_if_not(all, &ScannedWorkload::needs_attention)};
}

std::string ranking_text(std::span<const ScannedWorkload> workloads) {
  output::TableRows rows{kRankingHeadings};
  for (auto& heading : rows.front()) {
    std::ranges::transform(heading, heading.begin(),
                           [](char letter) { return static_cast<char>(std::toupper(letter)); });
  }
  for (const auto& workload : workloads) {
    std::ranges::replace(rows.emplace_back(ranking_cells(workload)), std::string(), std::string("-"));
  }
  return output::format_table(rows, std::string(kWordColumns, 'l') + std::string(kRankingHeadings.size(), 'r'));
}

/// One with a finding is not green, though it does not leak.
std::string_view badge_colour(const ScannedWorkload& workload) {
  if (!workload.running) return "ended";
  return name_of(std::max(workload.outcome.verdict.state, workload.finding ? State::suspect : State::learning));
}

/// The first `linked` rows lead to their charts.
std::string ranking_html(std::span<const ScannedWorkload> workloads, std::size_t linked) {
  if (workloads.empty()) return "";
  // A phone has room for the name, the state and the time left. It hides the `extra` columns.
  const auto style = [](std::size_t column) {
    if (column < kWordColumns) return std::array{"name", "", "extra"}.at(column);
    return kRankingHeadings[column] == "Time left" ? "number" : "number extra";
  };
  std::string html = R"(<div class="wide"><table><tr>)";
  for (std::size_t column = 0; column < kRankingHeadings.size(); ++column) {
    html += fmt::format(R"(<th class="{}">{}</th>)", style(column), kRankingHeadings[column]);
  }
  for (std::size_t rank = 0; rank < workloads.size(); ++rank) {
    auto cells = ranking_cells(workloads[rank]);
    for (auto& cell : cells) cell = output::escape_markup(cell);
    if (rank < linked) cells[0] = fmt::format(R"(<a href="#rank-{}">{}</a>)", rank + 1, cells[0]);
    cells[1] = fmt::format(R"(<span class="badge {}">{}</span>)", badge_colour(workloads[rank]), cells[1]);
    std::ranges::replace(cells[2], '_', ' ');
    html += "</tr>\n<tr>";
    for (std::size_t column = 0; column < cells.size(); ++column) {
      html += fmt::format(R"(<td class="{}">{}</td>)", style(column), cells[column]);
    }
  }
  return html + "</tr></table></div>\n";
}

}  // namespace

std::string scan_json(const ClusterScan& scan) {
  using Json = nlohmann::ordered_json;
  auto all = Json::array();
  for (const auto& workload : scan.workloads) {
    auto findings = Json::array();
    if (workload.finding) findings.push_back(Json::parse(output::write_json(*workload.finding)));
    auto entry = series_json(workload);
    entry.update({{"cluster", workload.cluster.empty() ? Json() : Json(workload.cluster)},
                  {"pod", workload.pod},
                  {"metric", name_of(workload.metric)},
                  {"limit_bytes", workload.series.limit ? Json(*workload.series.limit) : Json()},
                  {"running", workload.running},
                  {"last_time", workload.extent.last.seconds},
                  {"replicas", workload.replicas},
                  {"replicas_alike", workload.replicas_alike},
                  {"pods", workload.pods},
                  {"restarts", workload.restarts},
                  {"findings", std::move(findings)}});
    all.push_back(std::move(entry));
  }
  const Json document{{"start", scan.scope.start},
                      {"end", scan.scope.end},
                      {"partial", !scan.warnings.empty()},
                      {"warnings", scan.warnings},
                      {"series", std::move(all)}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string scan_text(const ClusterScan& scan, bool all, std::size_t columns) {
  std::vector<std::string> blocks;
  for (const auto& workload : told_in_full(scan)) {
    const bool drawn = blocks.size() < kMaxTerminalCharts && workload.running &&
                       (workload.outcome.verdict.state >= State::suspect || scan.workloads.size() == 1);
    blocks.push_back(series_text(subject_of_workload(workload.series.name, workload), workload,
                                 workload_remarks(workload).text(), drawn, columns));
  }
  const auto listed = all ? std::span(scan.workloads) : worth_listing(scan);
  if (!listed.empty()) blocks.push_back(ranking_text(listed));
  auto summary = scan_summary(scan);
  if (listed.size() < scan.workloads.size()) summary.front() += output::say("`--all` lists them all.");
  auto& last = blocks.emplace_back();
  for (const auto& paragraph : summary) last += paragraph.wrapped(columns);
  return fmt::to_string(fmt::join(blocks, "\n"));
}

std::string scan_page(const ClusterScan& scan, std::string_view server) {
  const auto told = told_in_full(scan);
  const auto listed = worth_listing(scan);
  const auto byline = fmt::format("{} · {} · memscout {}", server,
                                  output::format_moment(static_cast<double>(scan.scope.end)), MEMSCOUT_VERSION);
  auto summary = scan_summary(scan);
  for (const auto& note : scan.notes) summary.push_back(output::say("Note: {}.", note));
  auto html =
      fmt::format(R"(<h1>Workloads, worst first</h1><div class="faint">{}</div>{}{})", output::escape_markup(byline),
                  output::page_paragraphs(summary), ranking_html(listed, told.size()));
  if (const auto rest = std::span(scan.workloads).subspan(listed.size()); !rest.empty()) {
    html += fmt::format("<details><summary>The other {}</summary>{}</details>", rest.size(), ranking_html(rest, 0));
  }
  for (std::size_t rank = 0; rank < told.size(); ++rank) {
    const auto& workload = told[rank];
    const auto words = output::page_paragraphs(
        {output::Paragraph(series_verdict_words(subject_of_workload("It", workload), workload)) +
             workload_remarks(workload),
         series_history_words(workload)});
    const auto chart = output::chart_element(plot_of(workload.series.name, workload));
    html += fmt::format(R"(<div id="rank-{}">{}</div>)", rank + 1,
                        output::page_section(workload.series.name, words + chart));
  }
  return output::page_document("scan", html);
}

}  // namespace memscout::cli
