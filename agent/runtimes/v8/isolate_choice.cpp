#include "agent/runtimes/v8/isolate_choice.h"

#include <utility>

namespace memscout::runtimes::v8 {

void IsolateChoice::Trend::follow(const HeapRecord& record, std::uint64_t reading) {
  if (!record.survived || std::exchange(collections, record.collections) == record.collections) return;
  // Near its limit a heap is collected so often that each rise is small, so only a fall or a long standstill ends one.
  constexpr Bytes kLeastRise = 256 * kKiB;  // requests in flight come and go by less
  if (survived != 0 && *record.survived >= survived + kLeastRise) {
    ++rises;
  } else if (survived != 0 && *record.survived + kLeastRise > survived) {
    return;
  } else {
    rises = 0;
  }
  survived = *record.survived;
  interval = reading - std::exchange(last_reading, reading);
}

bool IsolateChoice::Trend::grows(std::uint64_t reading) const {
  constexpr unsigned kLeastRises = 2;  // one may be what it loaded as it started
  // V8 lets a heap grow up to four times before it collects again, and a late collection is seen some readings late.
  constexpr std::uint64_t kMostIntervals = 5, kSlackReadings = 6;
  return rises >= kLeastRises && reading - last_reading <= kMostIntervals * interval + kSlackReadings;
}

Address IsolateChoice::choose(const std::map<Address, HeapRecord>& records, Address main) {
  constexpr double kClearlyFuller = 0.1;  // of the limit: each change starts the verdict afresh
  ++readings_;
  std::erase_if(trends_, [&](const auto& known) { return !records.contains(known.first); });
  const auto before = std::exchange(chosen_, main);
  double most = 0;
  for (const auto& [heap, record] : records) {
    auto& trend = trends_[heap];
    trend.follow(record, readings_);
    const double fullness =
        static_cast<double>(trend.survived) / static_cast<double>(record.limit) + (heap == before ? kClearlyFuller : 0);
    if (!trend.grows(readings_) || fullness <= most) continue;
    most = fullness;
    chosen_ = heap;
  }
  return chosen_;
}

}  // namespace memscout::runtimes::v8
