#include "agent/heaps/growth/holder_history.h"

#include <algorithm>
#include <utility>

namespace memscout::heaps {
namespace {

/// A gain of fewer entries than this is any pool's, unless each is as large as a class loader or a picture.
constexpr double kLeastEntries = 8, kLeastLargeEntries = 2;
constexpr double kLargeEntry = 256 * kKiB;
/// A sample can be off by this share of all that a collection holds.
constexpr double kErrorOfSample = 0.25;

}  // namespace

void HolderHistory::add(double time, runtimes::Holder holder) {
  if (!entries_.empty() && entries_.back().time == time) {
    if (holder.entries <= last_.entries) return;
    entries_.pop_back();
  }
  if (entries_.empty() || holder.method != last_.method) {
    base_entries_ = static_cast<double>(holder.entries);
    base_bytes_ = holder.bytes;
  }
  entries_.push_back({time, static_cast<double>(holder.entries)});
  if (entries_.size() > kMostReadingsKept) entries_.erase(entries_.begin() + most_crowded(entries_));
  last_ = std::move(holder);
}

double HolderHistory::entries_gained() const {
  const auto rose_around = [this](std::optional<std::size_t> middle) {
    return middle && entries_.front().value < entries_[*middle].value &&
           entries_[*middle].value < entries_.back().value;
  };
  const bool never_fell = std::ranges::is_sorted(entries_, {}, &Reading::value);
  const bool rose_in_both_halves = rose_around((entries_.size() - 1) / 2) || rose_around(middle_in_time(entries_));
  return never_fell && rose_in_both_halves ? entries_.back().value - entries_.front().value : lasting_rise(entries_);
}

double HolderHistory::bytes_of_new_entry() const {
  const auto entries = static_cast<double>(last_.entries);
  if (entries <= base_entries_) return 0;
  const double rise = last_.bytes - base_bytes_ + (last_.is_sampled ? kErrorOfSample * last_.bytes : 0);
  return std::clamp(rise / (entries - base_entries_), 0.0, std::max(last_.bytes / entries, 0.0));
}

HolderGain HolderHistory::gain() const {
  const double entries = entries_gained();
  const double each = bytes_of_new_entry();
  if (entries < (each >= kLargeEntry ? kLeastLargeEntries : kLeastEntries)) return {};
  return {entries, entries * each, entries_.back().time - entries_.front().time};
}

}  // namespace memscout::heaps
