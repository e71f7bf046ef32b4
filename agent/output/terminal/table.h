#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace memscout::output {

using TableRows = std::vector<std::vector<std::string>>;

/// How many terminal columns `text` takes, counting one for each character.
std::size_t text_width(std::string_view text);

/// Lines of aligned cells, two spaces apart. `alignment` has an 'l' or an 'r' for each column; further ones are 'l'.
/// Cells are made `printable`.
std::string format_table(const TableRows& rows, std::string_view alignment = {});

}  // namespace memscout::output
