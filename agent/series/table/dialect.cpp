#include "agent/series/table/dialect.h"

#include <algorithm>
#include <map>
#include <utility>

#include "agent/series/table/cells.h"
#include "agent/series/table/dates.h"
#include "agent/series/table/rows.h"

namespace memscout::series {
namespace {

/// How a separator splits the rows, each as a share of them.
struct SeparatorFit {
  double split = 0;  ///< Into more than one cell.
  double alike = 0;  ///< Into the most common number of cells.

  /// Evenness only decides between separators that split about as many rows.
  [[nodiscard]] double score() const { return split + alike / 10; }
};

SeparatorFit fit_of(std::span<const Line> lines, char separator, bool with_comments = false) {
  std::map<std::size_t, double> rows_by_width;
  double rows = 0;
  RowSplitter splitter(separator, [&](const Row& row) -> Result<void> {
    if (row.comment && !with_comments) return {};
    ++rows;
    if (row.cells.size() > 1) ++rows_by_width[row.cells.size()];
    return {};
  });
  if (!std::ranges::all_of(lines, [&](const Line& line) { return splitter.feed(line).has_value(); })) return {};
  SeparatorFit fit;
  for (const auto& [width, count] : rows_by_width) {
    fit.split += count / rows;
    fit.alike = std::max(fit.alike, count / rows);
  }
  return fit;
}

/// Tools that align their columns, such as `docker stats`, put single blanks inside headings and cells.
char blanks_between(std::span<const Line> lines) {
  const double wide = fit_of(lines, kWideGap, true).alike;
  const double single = fit_of(lines, ' ', true).alike;
  const auto has_pair = [](const Line& line) { return line.text.find(kOutOf) != std::string_view::npos; };
  return wide > single || (wide == single && std::ranges::any_of(lines, has_pair)) ? kWideGap : ' ';
}

}  // namespace

char find_separator(std::span<const Line> lines) {
  const auto first = lines.front().text;
  for (const std::string_view hint : {"sep=", "\"sep="}) {
    if (first.starts_with(hint) && first.size() > hint.size()) return first[hint.size()];
  }
  char best = ',';
  double best_score = 0;
  for (const char separator : {';', '|', '\t', ','}) {  // a tab may be padding, and a comma a decimal mark
    const double score = fit_of(lines, separator).score();
    if (score > best_score) std::tie(best, best_score) = std::pair(separator, score);
  }
  // Blanks also stand inside dates, titles and sizes, so they separate only where nothing else does.
  constexpr double kHardlyAny = 0.1;
  constexpr double kMost = 0.5;
  return best_score < kHardlyAny && fit_of(lines, ' ').score() > kMost ? blanks_between(lines) : best;
}

bool has_date_lines(std::span<const Line> lines) {
  std::size_t dates = 0;
  std::size_t blocks = 0;  // dates with something else below them
  bool after_date = false;
  for (const auto& line : lines) {
    if (trim(line.text).empty()) continue;
    const bool is_date = date_alone_in(line.text).has_value();
    dates += is_date ? 1 : 0;
    blocks += std::exchange(after_date, is_date) && !is_date ? 1 : 0;
  }
  // One may be a title. Dates that follow each other are rows, such as "23:59:00,5" or sizes like Unix times.
  return blocks >= 2 && 2 * blocks > dates;
}

bool is_from_grafana(std::span<const Line> lines) {
  const auto heading = lines[lines.size() > 1 && lines.front().text.starts_with("sep=") ? 1 : 0].text;
  return heading.starts_with("\"Time\"");
}

}  // namespace memscout::series
