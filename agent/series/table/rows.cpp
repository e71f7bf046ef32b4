#include "agent/series/table/rows.h"

#include <csv.h>

#include <algorithm>
#include <map>

#include "agent/base/text.h"
#include "agent/series/table/cells.h"

namespace memscout::series {
namespace {

constexpr Bytes kMaxRowBytes = 4 * kMiB;

/// Feeds libcsv one line at a time, so that every row knows its line.
class RowSplitter {
 public:
  RowSplitter(char separator, std::function<Result<void>(const Row&)> take)
      : blanks_(separator == ' '), take_(std::move(take)) {
    ::csv_init(&parser_, 0);
    ::csv_set_delim(&parser_, separator);
    ::csv_set_blk_size(&parser_, 64 * kKiB);
  }
  RowSplitter(const RowSplitter&) = delete;
  RowSplitter& operator=(const RowSplitter&) = delete;
  ~RowSplitter() { ::csv_free(&parser_); }

  Result<void> feed(std::string_view text) {
    while (!text.empty() && status_) {
      if (std::exchange(after_return_, false) && text.front() == '\n') {
        text.remove_prefix(1);
        continue;
      }
      if (row_bytes_ == 0) start_row(text);
      const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
      const bool ends_line = end != text.end();
      const std::size_t length = end - text.begin() + (ends_line ? 1 : 0);
      row_bytes_ += length;
      if (row_bytes_ > kMaxRowBytes) {
        return fail("line {} is longer than {}, or opens a quote that never closes", row_.line,
                    format_bytes(kMaxRowBytes));
      }
      ::csv_parse(&parser_, text.data(), length, on_cell, on_row, this);
      if (ends_line) end_line(text.substr(0, length));
      text.remove_prefix(length);
    }
    return status_;
  }

  Result<void> finish() {
    if (row_bytes_ > 0 && row_.line < line_) return fail("line {} opens a quote that never closes", row_.line);
    ::csv_fini(&parser_, on_cell, on_row, this);
    return status_;
  }

 private:
  void start_row(std::string_view& text) {
    row_.line = line_;
    row_.comment = text.starts_with('#') && !is_spreadsheet_error(text);
    if (row_.comment) text.remove_prefix(1);
    row_bytes_ = 1;
  }

  void end_line(std::string_view line) {
    // A stray quote in a comment must not swallow the lines below it, and libcsv says nothing of blank lines.
    if (row_.comment) ::csv_fini(&parser_, on_cell, on_row, this);
    if (row_.comment || (row_.line == line_ && row_bytes_ == line.size() + 1 && trim(line).empty())) row_bytes_ = 0;
    after_return_ = line.ends_with('\r');
    ++line_;
  }

  static void on_cell(void* data, std::size_t size, void* self) {
    auto& splitter = *static_cast<RowSplitter*>(self);
    const auto cell = trim({static_cast<const char*>(data), size});
    if (!cell.empty() || !splitter.blanks_) splitter.row_.cells.emplace_back(cell);
  }

  static void on_row(int /*terminator*/, void* self) {
    auto& splitter = *static_cast<RowSplitter*>(self);
    auto& cells = splitter.row_.cells;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (!cells.empty() && splitter.status_) splitter.status_ = splitter.take_(splitter.row_);
    cells.clear();
    splitter.row_bytes_ = 0;
  }

  csv_parser parser_{};
  bool blanks_;
  std::function<Result<void>(const Row&)> take_;
  Result<void> status_;
  Row row_;
  std::size_t row_bytes_ = 0;  ///< 0 between rows.
  std::size_t line_ = 1;
  bool after_return_ = false;
};

/// The share of rows that `separator` splits at all, plus a little for splitting them into equal numbers of cells.
double separator_fit(std::string_view head, char separator) {
  std::map<std::size_t, double> rows_by_width;
  double rows = 0;
  RowSplitter splitter(separator, [&](const Row& row) -> Result<void> {
    if (row.comment) return {};
    ++rows;
    if (row.cells.size() > 1) ++rows_by_width[row.cells.size()];
    return {};
  });
  if (!splitter.feed(head) || !splitter.feed("\n")) return 0;
  double split = 0;
  double alike = 0;
  for (const auto& [width, count] : rows_by_width) {
    split += count;
    alike = std::max(alike, count);
  }
  return split == 0 ? 0 : (split + alike / 10) / rows;
}

}  // namespace

char find_separator(std::string_view head) {
  for (const std::string_view hint : {"sep=", "\"sep="}) {
    if (head.starts_with(hint) && head.size() > hint.size()) return head[hint.size()];
  }
  char best = 0;
  double best_fit = 0;
  for (const char separator : {';', '|', '\t', ','}) {  // a tab may be padding, and a comma a decimal mark
    const double fit = separator_fit(head, separator);
    if (fit > best_fit) std::tie(best, best_fit) = std::pair(separator, fit);
  }
  // Blanks also stand inside dates, titles and sizes, so they separate only where nothing else does.
  if (best_fit < 0.1 && separator_fit(head, ' ') > 0.5) return ' ';
  return best == 0 ? ',' : best;
}

Result<void> read_rows(Input& input, char separator, const std::function<Result<void>(const Row&)>& take) {
  RowSplitter splitter(separator, take);
  while (true) {
    const auto piece = input.next();
    if (!piece) return tl::unexpected(piece.error());
    if (piece->empty()) return splitter.finish();
    if (auto fed = splitter.feed(*piece); !fed) return fed;
  }
}

}  // namespace memscout::series
