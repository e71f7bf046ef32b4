#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memscout/units.h"

namespace memscout::output {

using TableRows = std::vector<std::vector<std::string>>;

/// "-" where the reading is absent.
std::string size_cell(std::optional<Bytes> bytes);

/// Lines of aligned cells, two spaces apart. `alignment` has an 'l' or an 'r' for each column; further ones are 'l'.
/// Cells are made `printable`.
std::string format_table(const TableRows& rows, std::string_view alignment = {});

}  // namespace memscout::output
