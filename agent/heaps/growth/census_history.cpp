// How censuses are kept. What they show is in census_judging.cpp.

#include "agent/heaps/growth/census_history.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agent/base/text.h"

namespace memscout::heaps {
namespace {

constexpr std::size_t kMostTypesKept = 128;
constexpr std::size_t kMostHoldersKept = 64;

template <typename Map, typename Size>
void keep_largest(Map& map, std::size_t most, Size size) {
  while (map.size() > most)
    map.erase(std::ranges::min_element(map, {}, [&](auto& entry) { return size(entry.second); }));
}

}  // namespace

std::string name_from_heap(std::string_view name) {
  constexpr std::size_t kLongest = 300;
  return printable(name.substr(0, kLongest)) + (name.size() > kLongest ? "..." : "");
}

void CensusHistory::add(Seconds time, runtimes::Census census) {
  ++taken_;
  most_unproven_ = std::max(most_unproven_, census.unproven_bytes);
  auto& types = census.types;
  std::erase_if(types, [](const runtimes::TypeAmount& type) {
    return std::isnan(type.bytes + type.count) || type.bytes <= 0 || type.count <= 0;
  });
  std::ranges::stable_sort(types, std::greater{}, &runtimes::TypeAmount::bytes);
  const auto cutoff = types.size() > kMostTypesKept ? types[kMostTypesKept].bytes : 0;
  types.resize(std::min(types.size(), kMostTypesKept));
  types.shrink_to_fit();
  for (auto& type : types) type.name = name_from_heap(type.name);

  totals_.push_back({time.count(), static_cast<float>(cutoff), census.used_bytes, census.kept_free_bytes});
  add_types(types);
  add_holders(time.count(), std::exchange(census.holders, {}));
  last_ = std::move(census);
  if (totals_.size() <= kMostReadingsKept) return;
  const auto dropped = most_crowded(totals_);
  totals_.erase(totals_.begin() + dropped);
  for (auto& [name, type] : types_) type.amounts.erase(type.amounts.begin() + dropped);
}

void CensusHistory::add_types(const std::vector<runtimes::TypeAmount>& types) {
  // Where a type was not among those kept, it is taken to be as large as it could have been.
  const auto fill = [this](TypeHistory& history, std::size_t size) {
    while (history.amounts.size() < size) history.amounts.push_back({totals_[history.amounts.size()].cutoff_bytes});
  };
  for (const auto& type : types) {
    auto& history = types_[type.name];
    if (history.amounts.size() == totals_.size()) continue;  // two long names that were cut to the same
    fill(history, totals_.size() - 1);
    history.amounts.push_back({static_cast<float>(type.bytes), static_cast<float>(type.error_bytes)});
    history.last_count = type.count;
    history.last_bytes = type.bytes;
    if (taken_ > 1) continue;
    history.first_count = type.count;
    history.first_bytes = type.bytes;
  }
  for (auto& [name, history] : types_) fill(history, totals_.size());
  keep_largest(types_, 2 * kMostTypesKept, [](const TypeHistory& history) { return history.last_bytes; });
}

void CensusHistory::add_holders(double time, std::vector<runtimes::Holder> holders) {
  constexpr std::size_t kMostEntryTypes = 16;
  for (auto& holder : holders) {
    holder.contents.resize(std::min(holder.contents.size(), kMostEntryTypes));
    for (auto* name : {&holder.path, &holder.type, &holder.entry}) *name = name_from_heap(*name);
    for (auto& type : holder.contents) type.name = name_from_heap(type.name);
    auto& history = holders_[holder.path];
    history.add(time, std::move(holder));
  }
  keep_largest(holders_, kMostHoldersKept,
               [](const HolderHistory& history) { return std::pair(history.last_seen(), history.last().bytes); });
}

}  // namespace memscout::heaps
