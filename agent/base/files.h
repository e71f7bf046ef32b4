#pragma once

// Reading the kernel's small text files.

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/base/parsing.h"
#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout {

inline constexpr Bytes kMostFileBytes = 16 * kMiB;

/// A whole file. One larger than `most_bytes` is an error.
Result<std::string> read_file(const std::filesystem::path& path, Bytes most_bytes = kMostFileBytes);

/// The same for a file in an open folder.
Result<std::string> read_file_at(int folder, const char* name, Bytes most_bytes = kMostFileBytes);

/// The names of its entries, sorted. Empty if it cannot be listed.
std::vector<std::string> names_in(const std::filesystem::path& folder);

/// The entries of `folder` that are named PREFIX, a number, SUFFIX, by that number.
std::map<std::uint64_t, std::filesystem::path> numbered_entries(const std::filesystem::path& folder,
                                                                std::string_view prefix, std::string_view suffix);

}  // namespace memscout
