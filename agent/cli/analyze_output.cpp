#include "agent/cli/analyze_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "agent/base/text.h"
#include "agent/output/html/svg_axes.h"
#include "agent/output/terminal/terminal_chart.h"
#include "agent/output/words/verdict_words.h"
#include "agent/series/table/headings.h"

namespace memscout::cli {
namespace {

std::vector<const AnalyzedSeries*> worst_series_first(const Analysis& analysis) {
  std::vector<const AnalyzedSeries*> sorted;
  sorted.reserve(analysis.series.size());
  for (const auto& series : analysis.series) sorted.push_back(&series);
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const AnalyzedSeries* series) { return gravity_of(series->outcome.verdict); });
  return sorted;
}

std::string subject_of_series(const Analysis& analysis, const series::Series& series) {
  const bool nameless = series::Heading(series.name).is_plain_value() || series.name.starts_with("column ");
  return analysis.series.size() == 1 && nameless ? "The series" : series.name;
}

std::string hint_at_kills(const AnalyzedSeries& analyzed) {
  const auto& verdict = analyzed.outcome.verdict;
  if (analyzed.series.limit || verdict.restarts < 3 || verdict.state == State::leaking) return "";
  return fmt::format("It fell sharply {} times; if those were OOM kills, give --limit.", verdict.restarts);
}

std::string followed_by(const std::string& sentences, std::string_view more) {
  return more.empty() ? sentences : fmt::format("{} {}", sentences, more);
}

}  // namespace

Extent extent_of(const series::Series& series) {
  return {series.points.size(), series.points.front(), series.points.back()};
}

std::tuple<State, Seconds, double> gravity_of(const Verdict& verdict) {
  auto left = verdict.exhaustion ? verdict.exhaustion->left : Seconds::max();
  if (verdict.shape == Shape::crash_loop && verdict.state == State::leaking) left = {};  // it has already run out
  return {verdict.state, -left, verdict.growth ? verdict.growth->per_second : 0};
}

std::string series_verdict_words(std::string_view subject, const AnalyzedSeries& analyzed) {
  const auto& limit = analyzed.series.limit;
  const auto& verdict = analyzed.outcome.verdict;
  auto text = output::verdict_sentences(subject, Resource::memory, verdict);
  if (limit && analyzed.extent.last.bytes >= static_cast<double>(*limit)) {
    text += fmt::format(" It is already at or above the limit of {}.", format_bytes(*limit));
  } else if (limit && verdict.exhaustion) {
    text += fmt::format(" Its peaks reach the limit of {} in {}.", format_bytes(*limit),
                        output::format_time_left(verdict.exhaustion->left));
  }
  return text;
}

std::string series_history_words(const AnalyzedSeries& analyzed) {
  const auto& [readings, first, last] = analyzed.extent;
  auto text = fmt::format("{} reading{} over {}, from {} to {}.", readings, readings == 1 ? "" : "s",
                          format_duration(Seconds(last.seconds - first.seconds)), format_bytes(first.bytes),
                          format_bytes(last.bytes));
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

std::string series_text(std::string_view subject, const AnalyzedSeries& analyzed, std::string_view remarks, bool drawn,
                        std::size_t columns) {
  auto text = output::wrap_paragraph(followed_by(series_verdict_words(subject, analyzed), remarks), columns) +
              output::wrap_paragraph(series_history_words(analyzed), columns);
  const auto chart = drawn ? output::terminal_chart(chart_of(analyzed.series, 240), Resource::memory, "end") : "";
  return chart.empty() ? text : text + "\n" + chart;
}

nlohmann::ordered_json series_json(const AnalyzedSeries& analyzed) {
  using Json = nlohmann::ordered_json;
  const auto& verdict = analyzed.outcome.verdict;
  const auto& growth = verdict.growth;
  auto transitions = Json::array();
  for (const auto& [time, state] : analyzed.outcome.transitions) {
    transitions.push_back({{"time", time.time_since_epoch().count()}, {"state", name_of(state)}});
  }
  return {{"name", analyzed.series.name},
          {"state", name_of(verdict.state)},
          {"shape", name_of(verdict.shape)},
          {"growth_bytes_per_second", growth ? Json(growth->per_second) : Json()},
          {"growth_low_bytes_per_second", growth ? Json(growth->low_per_second) : Json()},
          {"growth_high_bytes_per_second", growth ? Json(growth->high_per_second) : Json()},
          {"step_period_seconds", verdict.steps ? Json(verdict.steps->period.count()) : Json()},
          {"step_bytes", verdict.steps ? Json(verdict.steps->size) : Json()},
          {"seconds_to_limit", verdict.exhaustion ? Json(verdict.exhaustion->left.count()) : Json()},
          {"readings", analyzed.extent.readings},
          {"last_bytes", analyzed.extent.last.bytes},
          {"transitions", std::move(transitions)}};
}

output::Plot plot_of(std::string title, const AnalyzedSeries& analyzed) {
  output::Plot plot{.title = std::move(title),
                    .caption = followed_by(series_verdict_words("It", analyzed), hint_at_kills(analyzed)),
                    .chart = chart_of(analyzed.series, 800),
                    .transitions = analyzed.outcome.transitions,
                    .verdict = analyzed.outcome.verdict};
  if (const auto& limit = analyzed.series.limit) {
    plot.ceiling = static_cast<double>(*limit);
    plot.ceiling_label = "limit " + format_bytes(*limit);
  }
  return plot;
}

std::string analysis_json(const Analysis& analysis) {
  auto all = nlohmann::ordered_json::array();
  for (const auto& analyzed : analysis.series) all.push_back(series_json(analyzed));
  return nlohmann::ordered_json{{"series", std::move(all)}}.dump(2) + "\n";
}

std::string analysis_text(const Analysis& analysis, std::size_t columns) {
  std::vector<std::string> blocks;
  bool grows = false;
  bool lacks_limit = false;
  for (const auto* analyzed : worst_series_first(analysis)) {
    const bool suspected = analyzed->outcome.verdict.state >= State::suspect;
    grows |= suspected;
    lacks_limit |= suspected && !analyzed->series.limit;
    const bool drawn = blocks.size() < kMaxTerminalCharts && (suspected || analysis.series.size() == 1);
    blocks.push_back(series_text(subject_of_series(analysis, analyzed->series), *analyzed, hint_at_kills(*analyzed),
                                 drawn, columns));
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
    plots.push_back(plot_of(subject_of_series(analysis, analyzed->series), *analyzed));
  }
  return output::chart_document(plots);
}

}  // namespace memscout::cli
