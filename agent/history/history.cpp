#include "agent/history/history.h"

#include <functional>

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
  if (!buckets().empty() && time - storage_->back().begin < kNarrowestBucket) {
    absorb(storage_->back(), sample);
    return;
  }
  if (buckets().size() % kCompactionStride == 0) move_to_new_storage(compacted({buckets().begin(), buckets().end()}));
  storage_->push_back(sample);
}

/// With room up to the next compaction, and no more: histories are the agent's largest use of memory.
void History::move_to_new_storage(std::span<const Bucket> buckets) {
  auto storage = std::make_shared<std::vector<Bucket>>();
  storage->reserve((buckets.size() / kCompactionStride + 1) * kCompactionStride);
  storage->assign(buckets.begin(), buckets.end());
  storage_ = std::move(storage);
}

std::vector<Bucket> History::compacted(std::vector<Bucket> buckets) const {
  if (buckets.size() < 2) return buckets;
  const Time now = buckets.back().begin;
  std::size_t kept = 0;
  for (std::size_t i = 1; i < buckets.size(); ++i) {
    // A bucket is taken to end where the next begins, so none grows across a gap while the gap still matters.
    const Time end = buckets[std::min(i + 1, buckets.size() - 1)].begin;
    if ((end - buckets[kept].begin) * resolution_ <= now - end) {
      absorb(buckets[kept], buckets[i]);
    } else {
      buckets[++kept] = buckets[i];
    }
  }
  buckets.resize(kept + 1);
  // One less than a multiple of the stride, so that the next compaction comes before the bound is passed.
  const std::size_t most = kBucketsPerResolution * resolution_ / kCompactionStride * kCompactionStride - 1;
  if (buckets.size() > most) buckets.erase(buckets.begin(), buckets.end() - static_cast<std::ptrdiff_t>(most));
  return buckets;
}

void History::prepend(const History& earlier) {
  const auto own = buckets();
  const auto older = earlier.between(Time::min(), own.empty() ? Time::max() : own.front().begin);
  std::vector<Bucket> all(older.begin(), older.end());
  all.insert(all.end(), own.begin(), own.end());
  move_to_new_storage(compacted(std::move(all)));
}

std::span<const Bucket> History::between(Time from, Time until) const {
  const auto all = buckets();
  const auto first = std::ranges::lower_bound(all, from, {}, &Bucket::begin);
  if (until == Time::max()) return {first, all.end()};
  return {first, std::ranges::lower_bound(first, all.end(), until, {}, &Bucket::begin)};
}

History::Columns History::to_columns() const {
  Columns columns;
  for (const auto& bucket : buckets()) {
    columns.begins.push_back(bucket.begin.time_since_epoch().count());
    columns.floors.push_back(bucket.floor);
    columns.peaks.push_back(bucket.peak);
  }
  return columns;
}

bool History::take(const Columns& columns) {
  const auto& [begins, floors, peaks] = columns;
  const bool in_order = std::ranges::adjacent_find(begins, std::greater_equal{}) == begins.end();
  const bool usable_resolution = kBucketsPerResolution * resolution_ >= kCompactionStride;
  if (!in_order || !usable_resolution || floors.size() != begins.size() || peaks.size() != begins.size()) return false;
  std::vector<Bucket> all;
  all.reserve(begins.size());
  for (std::size_t i = 0; i < begins.size(); ++i) all.push_back({Time(Seconds(begins[i])), floors[i], peaks[i]});
  move_to_new_storage(all);
  return true;
}

LazyChart History::chart(const Moment& now) const {
  const auto all = buckets();
  if (all.empty()) return [] { return Chart(); };
  return [kept_alive = storage_, settled = all.first(all.size() - 1), last = all.back(), now] {
    Chart chart;
    chart.reserve(settled.size() + 1);
    for (const auto& bucket : settled) chart.push_back({now.real(bucket.begin), bucket.floor, bucket.peak});
    chart.push_back({now.real(last.begin), last.floor, last.peak});
    return chart;
  };
}

}  // namespace memscout::history
