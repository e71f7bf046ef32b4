// How censuses are kept. What they show is in census_judging.cpp.

#include "agent/heaps/growth/census_history.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>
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

constexpr double kLeastHeapRise = 64 * kKiB;  // any program's own caches and tables settle by this much

std::uint64_t whole_amount(double amount) {
  constexpr double kMost = 1e18;
  return amount > 0 ? static_cast<std::uint64_t>(std::round(std::min(amount, kMost))) : 0;
}

/// Growth that no collector has checked can be nearly all garbage. Censuses of types leave that out, so a collection
/// that holds their growth needs only this share of the rest.
constexpr double kLeastShareBesideGarbage = 0.04;
constexpr double kLeastBytesHeld = 4 * kLeastHeapRise;

Bytes total_of(const std::vector<TypeSize>& types) {
  return std::transform_reduce(types.begin(), types.end(), Bytes{0}, std::plus{},
                               [](const TypeSize& type) { return type.bytes; });
}

/// The bytes a second that its new entries keep alive of the types that grow, and of each no more than that has grown.
double held_of_types(const runtimes::Holder& holder, const HolderGain& gain, const std::vector<TypeSize>& growing,
                     double seconds) {
  double per_second = 0;
  for (const auto& held : holder.contents) {
    const auto type = std::ranges::find(growing, held.name, &TypeSize::name);
    if (type != growing.end() && gain.bytes > 0)
      per_second += std::min(gain.per_second() * held.bytes / holder.bytes, static_cast<double>(type->bytes) / seconds);
  }
  return per_second;
}

/// Each reading that is lower than the middle one of those around it is raised to that.
std::vector<Reading> without_dips(std::span<const Reading> readings) {
  constexpr std::size_t kNeighboursEachSide = 2;
  std::vector<Reading> filled(readings.begin(), readings.end());
  for (std::size_t index = 1; index < readings.size(); ++index) {
    const auto first = index - std::min(index, kNeighboursEachSide);
    const auto near = readings.subspan(first, std::min(index + kNeighboursEachSide + 1, readings.size()) - first);
    std::vector<Reading> sorted(near.begin(), near.end());
    std::ranges::sort(sorted, {}, &Reading::value);
    filled[index].value = std::max(filled[index].value, sorted[sorted.size() / 2].value);
  }
  return filled;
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

std::vector<TypeSize> CensusHistory::growing_types() const {
  std::vector<TypeSize> growing;
  std::set<std::string> in_growing_holders;
  for (const auto& [path, holder] : holders_) {
    if (holder.gain().entries == 0) continue;
    for (const auto& type : holder.last().contents) in_growing_holders.insert(type.name);
  }
  std::vector<Reading> readings(totals_.size());
  for (const auto& [name, type] : types_) {
    for (std::size_t index = 0; index < totals_.size(); ++index) {
      readings[index] = {totals_[index].time, type.amounts[index].bytes, type.amounts[index].error_bytes};
    }
    auto bytes = lasting_rise(readings);
    if (bytes == 0 && in_growing_holders.contains(name)) bytes = rise_beneath(readings);
    if (bytes < kLeastHeapRise) continue;
    // The new strings or arrays may be of another size than the old, and a table grows with no new object.
    const auto added = type.last_bytes - type.first_bytes;
    const auto objects_per_byte =
        added > bytes / 2 ? (type.last_count - type.first_count) / added : type.last_count / type.last_bytes;
    growing.push_back({name, whole_amount(bytes * objects_per_byte), whole_amount(bytes)});
    for (const auto& amount : type.amounts) growing.back().levels.push_back(whole_amount(amount.bytes));
  }
  std::ranges::stable_sort(growing, std::greater{}, &TypeSize::bytes);
  return growing;
}

/// A type grows by at least what a collection gains of it, also while its own censuses are too few or too noisy to
/// tell.
void CensusHistory::add_contents(const HolderHistory& holder, const HolderGain& gain,
                                 std::vector<TypeSize>& growing) const {
  const double share = gain.per_second() * (totals_.back().time - totals_.front().time) / holder.last().bytes;
  for (const auto& held : holder.last().contents) {
    const TypeSize gained{held.name, whole_amount(share * held.count), whole_amount(share * held.bytes)};
    if (const auto known = std::ranges::find(growing, held.name, &TypeSize::name); known != growing.end()) {
      if (known->bytes < gained.bytes) *known = {held.name, gained.objects, gained.bytes, std::move(known->levels)};
      continue;
    }
    if (share * held.bytes < kLeastHeapRise) continue;
    auto& type = growing.emplace_back(gained);
    if (!types_.contains(held.name)) continue;
    for (const auto& amount : types_.at(held.name).amounts) type.levels.push_back(whole_amount(amount.bytes));
  }
  std::ranges::stable_sort(growing, std::greater{}, &TypeSize::bytes);
}

void CensusHistory::add_holders_found(std::optional<double> expected_per_second, HeapFindings& found) const {
  constexpr std::size_t kMostShown = 5;
  const double seconds = found.summary.duration.count();
  const double types_per_second = found.growing.empty() ? 0 : static_cast<double>(total_of(found.growing)) / seconds;
  auto& collections = found.summary.holders;
  for (const auto& [path, history] : holders_) {
    const auto& holder = history.last();
    // One that the last two censuses have not found is gone, or goes by another path now.
    const bool is_current = history.last_seen() >= totals_[minus_or_zero(totals_.size(), 2)].time;
    const auto gain = is_current ? history.gain() : HolderGain();
    const bool holds_types = types_per_second > 0 &&
                             held_of_types(holder, gain, found.growing, seconds) >= kLeastShareHeld * types_per_second;
    const double least_share = holds_types ? kLeastShareBesideGarbage : kLeastShareHeld;
    const bool holds_growth =
        expected_per_second ? gain.bytes >= kLeastBytesHeld && gain.per_second() >= least_share * *expected_per_second
                            : holds_types;
    collections.push_back({holder.root, path, holder.type, holder.entries, whole_amount(gain.entries), holds_growth,
                           whole_amount(gain.per_second() * seconds), holder.entry});
  }
  std::ranges::stable_sort(collections, std::greater{}, [](const Collection& collection) {
    return std::tuple(collection.holds_growth, collection.gained_bytes, collection.entries);
  });
  collections.resize(std::min(collections.size(), kMostShown));
  if (collections.empty() || !collections.front().holds_growth) return;
  const auto& leader = holders_.at(collections.front().path);
  found.holder = {leader.last().path, leader.last().address};
  add_contents(leader, leader.gain(), found.growing);
}

std::optional<Bytes> CensusHistory::rise_of(std::optional<Bytes> Totals::*total) const {
  std::vector<Reading> readings;
  for (const auto& totals : totals_) {
    if (const auto bytes = totals.*total) readings.push_back({totals.time, static_cast<double>(*bytes)});
  }
  if (readings.size() < kLeastReadings) return std::nullopt;
  // Free memory is in use for a moment at each burst of work, so its floor says nothing.
  if (total == &Totals::kept_free_bytes) readings = without_dips(readings);
  const auto rise = lasting_rise(readings);
  return rise < kLeastHeapRise ? 0 : whole_amount(rise);
}

HeapFindings CensusHistory::judge(std::optional<double> expected_per_second) const {
  constexpr std::size_t kMostLargest = 10;
  if (totals_.empty()) return {};
  HeapFindings found{.growing = growing_types(), .notes = last_.notes};
  auto& summary = found.summary;
  summary = {.censuses = taken_,
             .duration = Seconds(totals_.back().time - totals_.front().time),
             .used_bytes = last_.used_bytes,
             .live_bytes = last_.live_bytes,
             .kept_free_bytes = last_.kept_free_bytes,
             .limit_bytes = last_.limit_bytes,
             .used_growth = rise_of(&Totals::used_bytes),
             .kept_free_growth = rise_of(&Totals::kept_free_bytes),
             .garbage_growth = most_unproven_};
  add_holders_found(expected_per_second, found);
  for (const auto& type : std::span(last_.types).first(std::min(last_.types.size(), kMostLargest))) {
    summary.largest_types.push_back({type.name, whole_amount(type.count), whole_amount(type.bytes)});
  }

  // The total has all the types' noise, so it can hide a rise that one of them shows.
  if (summary.used_growth.value_or(0) == 0 && !found.growing.empty()) summary.used_growth = total_of(found.growing);
  return found;
}

}  // namespace memscout::heaps
