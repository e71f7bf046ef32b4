#include "agent/history/history.h"

#include <algorithm>

namespace memscout::history {

void History::add(Time time, double value) {
  constexpr std::size_t kCapacity = 256;
  buckets_.push_back({time.time_since_epoch().count(), static_cast<float>(value), static_cast<float>(value)});
  if (buckets_.size() < kCapacity) return;
  const double now = buckets_.back().begin;
  std::size_t kept = 0;
  for (std::size_t i = 1; i < buckets_.size(); ++i) {
    auto& last = buckets_[kept];
    if (buckets_[i].begin - last.begin < (now - buckets_[i].begin) / 10) {
      last.floor = std::min(last.floor, buckets_[i].floor);
      last.peak = std::max(last.peak, buckets_[i].peak);
    } else {
      buckets_[++kept] = buckets_[i];
    }
  }
  buckets_.resize(kept + 1);
}

Chart History::chart() const {
  Chart chart;
  for (const auto& bucket : buckets_) chart.push_back({Time{Seconds{bucket.begin}}, bucket.floor, bucket.peak});
  return chart;
}

}  // namespace memscout::history
