#include "agent/history/history.h"

namespace memscout::history {
namespace {

constexpr Seconds kNarrowestBucket{5};

/// Compaction runs when the number of buckets reaches a multiple of this, which spreads its cost.
constexpr std::size_t kCompactionStride = 32;

void absorb(Bucket& bucket, const Bucket& later) {
  bucket.floor = std::min(bucket.floor, later.floor);
  bucket.peak = std::max(bucket.peak, later.peak);
}

}  // namespace

std::optional<Bucket> merged(std::span<const Bucket> buckets) {
  if (buckets.empty()) return {};
  Bucket all = buckets.front();
  for (const auto& bucket : buckets) absorb(all, bucket);
  return all;
}

void History::add(Time time, double value) {
  const Bucket sample{time, static_cast<float>(value), static_cast<float>(value)};
  if (!buckets_.empty() && time - buckets_.back().begin < kNarrowestBucket) {
    absorb(buckets_.back(), sample);
    return;
  }
  if (buckets_.size() % kCompactionStride == 0) compact();
  // Left to double, the vector would waste up to half of the agent's largest use of memory.
  if (buckets_.size() == buckets_.capacity()) buckets_.reserve(buckets_.size() + kCompactionStride);
  buckets_.push_back(sample);
}

void History::compact() {
  if (buckets_.size() < 2) return;
  const Time now = buckets_.back().begin;
  std::size_t kept = 0;
  for (std::size_t i = 1; i < buckets_.size(); ++i) {
    // A bucket is taken to end where the next begins, so none grows across a gap while the gap still matters.
    const Time end = buckets_[std::min(i + 1, buckets_.size() - 1)].begin;
    if ((end - buckets_[kept].begin) * resolution_ <= now - end) {
      absorb(buckets_[kept], buckets_[i]);
    } else {
      buckets_[++kept] = buckets_[i];
    }
  }
  buckets_.resize(kept + 1);
  // One less than a multiple of the stride, so that the next compaction comes before the bound is passed.
  const std::size_t most = kBucketsPerResolution * resolution_ / kCompactionStride * kCompactionStride - 1;
  if (buckets_.size() > most) buckets_.erase(buckets_.begin(), buckets_.end() - static_cast<std::ptrdiff_t>(most));
}

void History::prepend(const History& earlier) {
  const auto older = earlier.between(Time::min(), buckets_.empty() ? Time::max() : buckets_.front().begin);
  buckets_.insert(buckets_.begin(), older.begin(), older.end());
  compact();
  buckets_.shrink_to_fit();
}

std::span<const Bucket> History::between(Time from, Time until) const {
  const auto first = std::ranges::lower_bound(buckets_, from, {}, &Bucket::begin);
  if (until == Time::max()) return {first, buckets_.end()};
  return {first, std::ranges::lower_bound(first, buckets_.end(), until, {}, &Bucket::begin)};
}

Chart History::chart() const {
  Chart chart;
  chart.reserve(buckets_.size());
  for (const auto& bucket : buckets_) chart.push_back({bucket.begin, bucket.floor, bucket.peak});
  return chart;
}

}  // namespace memscout::history
