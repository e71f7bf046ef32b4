#pragma once

#include <string>
#include <vector>

#include "agent/series/table/table_sample.h"

namespace memscout::series {

/// Of the columns not yet `taken`, those that are known to be memory in use, or else the only one that could be. Where
/// that leaves a choice, it fails and asks. What it leaves out goes into `notes`.
Result<std::vector<std::size_t>> find_memory_columns(const TableSample& sample, const std::vector<bool>& taken,
                                                     std::vector<std::string>& notes);

}  // namespace memscout::series
