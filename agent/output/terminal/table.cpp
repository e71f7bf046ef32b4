#include "agent/output/terminal/table.h"

#include <algorithm>

#include "agent/base/text.h"

namespace memscout::output {

std::string size_cell(std::optional<Bytes> bytes) { return bytes ? format_bytes(*bytes) : "-"; }

std::string format_table(const TableRows& rows, std::string_view alignment) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto cell = printable(row[i]);
      const std::string padding(widths[i] - display_width(cell), ' ');
      line += i < alignment.size() && alignment[i] == 'r' ? padding + cell : cell + padding;
      line += "  ";
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace memscout::output
