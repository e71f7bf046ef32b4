#include "agent/cli/analyze_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "agent/base/text.h"
#include "agent/output/html/svg_axes.h"
#include "agent/output/html/svg_chart.h"
#include "agent/output/terminal/terminal_chart.h"
#include "agent/output/words/verdict_words.h"
#include "agent/series/table/headings.h"

namespace memscout::cli {
namespace {

constexpr std::size_t kMaxTerminalCharts = 5;

std::vector<const AnalyzedSeries*> worst_series_first(const Analysis& analysis) {
  std::vector<const AnalyzedSeries*> sorted;
  sorted.reserve(analysis.series.size());
  for (const auto& series : analysis.series) sorted.push_back(&series);
  std::ranges::stable_sort(sorted, std::greater(), [](const AnalyzedSeries* series) {
    const auto& verdict = series->outcome.verdict;
    return std::pair(verdict.state, verdict.growth ? verdict.growth->per_second : 0);
  });
  return sorted;
}

std::string subject_of_series(const Analysis& analysis, const series::Series& series) {
  const bool nameless = series::Heading(series.name).is_plain_value() || series.name.starts_with("column ");
  return analysis.series.size() == 1 && nameless ? "The series" : series.name;
}

std::string series_verdict_words(std::string_view subject, const AnalyzedSeries& analyzed) {
  const auto& limit = analyzed.series.limit;
  const auto& verdict = analyzed.outcome.verdict;
  auto text = output::verdict_sentences(subject, Resource::memory, verdict);
  if (limit && analyzed.series.points.back().bytes >= static_cast<double>(*limit)) {
    text += fmt::format(" It is already at or above the limit of {}.", format_bytes(*limit));
  } else if (limit && verdict.exhaustion) {
    text += fmt::format(" Its peaks reach the limit of {} in {}.", format_bytes(*limit),
                        output::format_time_left(verdict.exhaustion->left));
  } else if (!limit && verdict.restarts >= 3 && verdict.state != State::leaking) {
    text += fmt::format(" It fell sharply {} times; if those were OOM kills, give --limit.", verdict.restarts);
  }
  return text;
}

std::string series_history_words(const AnalyzedSeries& analyzed) {
  const auto& points = analyzed.series.points;
  auto text = fmt::format("{} reading{} over {}, from {} to {}.", points.size(), points.size() == 1 ? "" : "s",
                          format_duration(Seconds(points.back().seconds - points.front().seconds)),
                          format_bytes(points.front().bytes), format_bytes(points.back().bytes));
  const auto& transitions = analyzed.outcome.transitions;
  const auto moment = [](const std::pair<WallTime, State>& change) {
    return output::format_moment(change.first.time_since_epoch().count());
  };
  const auto state = analyzed.outcome.verdict.state;
  if (state >= State::suspect)
    text += fmt::format(" It has been {} since {}.", name_of(state), moment(transitions.back()));
  const auto alarm = std::ranges::find(transitions.rbegin() + 1, transitions.rend(), State::leaking,
                                       &std::pair<WallTime, State>::second);
  if (alarm != transitions.rend()) {
    text += fmt::format(" Earlier, it counted as leaking from {} to {}.", moment(*alarm), moment(*(alarm - 1)));
  }
  return text;
}

}  // namespace

std::string analysis_json(const Analysis& analysis) {
  using Json = nlohmann::ordered_json;
  auto all = Json::array();
  for (const auto& [series, outcome] : analysis.series) {
    const auto& verdict = outcome.verdict;
    const auto& growth = verdict.growth;
    auto transitions = Json::array();
    for (const auto& [time, state] : outcome.transitions) {
      transitions.push_back({{"time", time.time_since_epoch().count()}, {"state", name_of(state)}});
    }
    all.push_back({{"name", series.name},
                   {"state", name_of(verdict.state)},
                   {"shape", name_of(verdict.shape)},
                   {"growth_bytes_per_second", growth ? Json(growth->per_second) : Json()},
                   {"growth_low_bytes_per_second", growth ? Json(growth->low_per_second) : Json()},
                   {"growth_high_bytes_per_second", growth ? Json(growth->high_per_second) : Json()},
                   {"step_period_seconds", verdict.steps ? Json(verdict.steps->period.count()) : Json()},
                   {"step_bytes", verdict.steps ? Json(verdict.steps->size) : Json()},
                   {"seconds_to_limit", verdict.exhaustion ? Json(verdict.exhaustion->left.count()) : Json()},
                   {"readings", series.points.size()},
                   {"last_bytes", series.points.back().bytes},
                   {"transitions", std::move(transitions)}});
  }
  return Json{{"series", std::move(all)}}.dump(2) + "\n";
}

std::string analysis_text(const Analysis& analysis, std::size_t columns) {
  std::vector<std::string> blocks;
  bool grows = false;
  bool lacks_limit = false;
  for (const auto* analyzed : worst_series_first(analysis)) {
    const bool suspected = analyzed->outcome.verdict.state >= State::suspect;
    grows |= suspected;
    lacks_limit |= suspected && !analyzed->series.limit;
    const auto subject = subject_of_series(analysis, analyzed->series);
    auto block = output::wrap_paragraph(series_verdict_words(subject, *analyzed), columns) +
                 output::wrap_paragraph(series_history_words(*analyzed), columns);
    if (blocks.size() < kMaxTerminalCharts && (suspected || analysis.series.size() == 1)) {
      const auto chart = output::terminal_chart(chart_of(analyzed->series, 240), Resource::memory, "end");
      if (!chart.empty()) block += "\n" + chart;
    }
    blocks.push_back(std::move(block));
  }
  if (grows) {
    blocks.push_back(output::wrap_paragraph(
        fmt::format("{}Page cache in the series, or a cache that is still filling, looks the same from outside. The "
                    "agent (memscout run) leaves page cache out, and names the code that holds the memory.",
                    lacks_limit ? "Give --limit to see the time left. " : ""),
        columns));
  }
  return fmt::to_string(fmt::join(blocks, "\n"));
}

std::string analysis_svg(const Analysis& analysis) {
  std::vector<output::Plot> plots;
  for (const auto* analyzed : worst_series_first(analysis)) {
    if (plots.size() == kMaxPlottedSeries) break;
    auto& plot = plots.emplace_back(output::Plot{.title = subject_of_series(analysis, analyzed->series),
                                                 .caption = series_verdict_words("It", *analyzed),
                                                 .chart = chart_of(analyzed->series, 800),
                                                 .transitions = analyzed->outcome.transitions,
                                                 .verdict = analyzed->outcome.verdict});
    const auto& limit = analyzed->series.limit;
    if (!limit) continue;
    plot.ceiling = static_cast<double>(*limit);
    plot.ceiling_label = "limit " + format_bytes(*limit);
  }
  return output::chart_document(plots);
}

}  // namespace memscout::cli
