#include "agent/series/table/rows.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "agent/series/table/cells.h"

namespace memscout::series {
namespace {

std::string mark_wide_gaps(std::string_view text) {
  std::string marked(text);
  for (auto gap = marked.find("  "); gap != std::string::npos; gap = marked.find("  ", gap)) marked[gap] = kWideGap;
  return marked;
}

}  // namespace

RowSplitter::RowSplitter(char separator, RowTaker take)
    : parser_(new csv_parser{},
              [](csv_parser* parser) {
                ::csv_free(parser);
                delete parser;
              }),
      separator_(separator),
      take_(std::move(take)) {
  ::csv_init(parser_.get(), 0);
  ::csv_set_delim(parser_.get(), separator);
  ::csv_set_blk_size(parser_.get(), 64 * kKiB);
}

Result<void> RowSplitter::feed(const Line& line, std::string_view date_above) {
  auto text = line.text;
  if (row_bytes_ == 0) {
    if (trim(text).empty()) return {};  // libcsv says nothing of blank lines
    row_.line = line.number;
    row_.date_above = date_above;
    row_.comment = text.starts_with('#') && !is_spreadsheet_error(text);
    if (row_.comment) text.remove_prefix(1);
  }
  row_.ended = line.ended;
  row_bytes_ += text.size() + 1;
  if (row_bytes_ > kMaxLineBytes) return finish();

  const auto marked = separator_ == kWideGap ? mark_wide_gaps(text) : std::string();
  if (separator_ == kWideGap) text = marked;
  ::csv_parse(parser_.get(), text.data(), text.size(), on_cell, on_row, this);
  // A stray quote in a comment must not swallow the lines below it.
  if (row_.comment || (!line.ended && row_.line == line.number)) {
    ::csv_fini(parser_.get(), on_cell, on_row, this);
    row_bytes_ = 0;
  } else {
    ::csv_parse(parser_.get(), "\n", 1, on_cell, on_row, this);
  }
  return status_;
}

Result<void> RowSplitter::finish() {
  if (row_bytes_ > 0) return fail("line {} opens a quote that never closes", row_.line);
  return status_;
}

void RowSplitter::on_cell(void* data, std::size_t size, void* self) {
  auto& splitter = *static_cast<RowSplitter*>(self);
  const auto cell = trim({static_cast<const char*>(data), size});
  const bool padding = cell.empty() && (splitter.separator_ == ' ' || splitter.separator_ == kWideGap);
  if (!padding) splitter.row_.cells.emplace_back(cell);
}

void RowSplitter::on_row(int /*terminator*/, void* self) {
  auto& splitter = *static_cast<RowSplitter*>(self);
  auto& cells = splitter.row_.cells;
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (!cells.empty() && splitter.status_) splitter.status_ = splitter.take_(splitter.row_);
  cells.clear();
  splitter.row_bytes_ = 0;
}

}  // namespace memscout::series
