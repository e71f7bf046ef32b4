#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "agent/runtimes/core/reader.h"
#include "agent/runtimes/runtimes.h"

namespace memscout::runtimes::scripted {

/// The first census of a newly opened reader.
inline Result<Census> census_of(Memory& memory, decltype(Runtime::open_reader) open) {
  EXPECT_TRUE(memory.begin({.cpu = Seconds(600)}));
  const auto reader = open(memory);
  if (!reader) return tl::unexpected(reader.error());
  if (!*reader) return fail("no such heap");
  return (*reader)->take_census(memory);
}

inline TypeAmount amount_of(const Census& census, const std::string& name) {
  const auto found = std::ranges::find(census.types, name, &TypeAmount::name);
  return found == census.types.end() ? TypeAmount{} : *found;
}

/// "PATH ENTRIES" for each.
inline std::vector<std::string> holders_of(const Census& census) {
  std::vector<std::string> holders;
  holders.reserve(census.holders.size());
  for (const auto& holder : census.holders) holders.push_back(holder.path + " " + std::to_string(holder.entries));
  return holders;
}

}  // namespace memscout::runtimes::scripted
