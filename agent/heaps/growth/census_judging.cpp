// What a heap's censuses show.

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "agent/heaps/growth/census_history.h"

namespace memscout::heaps {
namespace {

constexpr double kLeastHeapRise = 64 * kKiB;  // any program's own caches and tables settle by this much

std::uint64_t whole_amount(double amount) {
  constexpr double kMost = 1e18;
  return amount > 0 ? static_cast<std::uint64_t>(std::round(std::min(amount, kMost))) : 0;
}

bool is_of_growing_types(const runtimes::Holder& holder, const std::vector<TypeSize>& growing) {
  constexpr Bytes kLeastPart = 20;  // of the largest; a type with less of the growth ties nothing to it
  return std::ranges::any_of(growing, [&](const TypeSize& type) {
    return type.bytes >= growing.front().bytes / kLeastPart && std::ranges::count(holder.entry_types, type.name) > 0;
  });
}

/// What some of a holder's entries hold, if they are like the rest.
double bytes_in(const runtimes::Holder& holder, std::uint64_t entries) {
  return entries == 0
             ? 0
             : holder.bytes * static_cast<double>(entries) / static_cast<double>(std::max(holder.entries, entries));
}

/// Holders may be searched for only now and then. A few readings that all rise will do for one whose entries are of
/// the types that grow.
double entries_gained(std::span<const Reading> entries, bool of_growing_types) {
  constexpr double kLeastEntries = 8;
  constexpr std::size_t kTelling = 3;  // readings that each have more than the one before
  const bool never_fell = std::ranges::is_sorted(entries, {}, &Reading::value);
  const bool still_rising = entries.size() > 1 && entries.back().value > entries[(entries.size() - 1) / 2].value;
  const bool always_rose = std::ranges::adjacent_find(entries, std::greater_equal{}, &Reading::value) == entries.end();
  auto gained = lasting_rise(entries);
  if (never_fell && still_rising && (gained > 0 || of_growing_types || (always_rose && entries.size() >= kTelling))) {
    gained = entries.back().value - entries.front().value;
  }
  return gained >= kLeastEntries ? gained : 0;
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

std::vector<TypeSize> CensusHistory::growing_types() const {
  std::vector<TypeSize> growing;
  std::set<std::string> in_growing_holders;
  for (const auto& [path, holder] : holders_) {
    if (entries_gained(holder.entries, false) == 0) continue;
    in_growing_holders.insert(holder.last.entry_types.begin(), holder.last.entry_types.end());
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

std::vector<Collection> CensusHistory::collections(const std::vector<TypeSize>& growing) const {
  constexpr std::size_t kMostShown = 5;
  // Nearly every collection has strings. One that gains less of the leading type's rise is not where that goes.
  constexpr double kLeastShareHeld = 0.1;
  std::vector<Collection> found;
  for (const auto& [path, history] : holders_) {
    const auto& holder = history.last;
    const bool tied = is_of_growing_types(holder, growing);
    const auto gained = whole_amount(entries_gained(history.entries, tied));
    const bool holds_growth =
        tied && bytes_in(holder, gained) >= kLeastShareHeld * static_cast<double>(growing.front().bytes);
    found.push_back({holder.root, path, holder.type, holder.entries, gained, holds_growth});
  }
  std::ranges::stable_sort(found, std::greater{}, [this](const Collection& collection) {
    const auto gained_bytes = bytes_in(holders_.at(collection.path).last, collection.gained);
    return std::tuple(collection.holds_growth, gained_bytes, collection.entries);
  });
  found.resize(std::min(found.size(), kMostShown));
  return found;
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

HeapFindings CensusHistory::judge() const {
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
             .garbage_growth = most_unproven_,
             .holders = collections(found.growing)};
  for (const auto& type : std::span(last_.types).first(std::min(last_.types.size(), kMostLargest))) {
    summary.largest_types.push_back({type.name, whole_amount(type.count), whole_amount(type.bytes)});
  }

  // The total has all the types' noise, so it can hide a rise that one of them shows.
  if (summary.used_growth == 0U) {
    for (const auto& type : found.growing) *summary.used_growth += type.bytes;
  }
  return found;
}

}  // namespace memscout::heaps
