#include "agent/analysis/accounts/account_book.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agent/analysis/accounts/floors.h"
#include "memscout/runtime_heap.h"

namespace memscout::analysis {
namespace {

/// Less than this, shared after a fork or pinned, can explain no leak.
constexpr Bytes kLeastWorthABook = 4 * kMiB;
/// Parts that have been followed for this long tell where growth goes, even if it is much older.
constexpr Seconds kEnoughToDivideGrowth = std::chrono::minutes(5);
constexpr Seconds kLongestWaitForGauge = std::chrono::minutes(2);
/// A tmpfs is the one that a target fills if their rates are within this factor. Others may write to it too.
constexpr double kSameGrowth = 2;

std::uint32_t claims_in(const TargetSample& sample) {
  const auto* heap = sample.runtime_heap.get();
  const auto pools = heap != nullptr && heap->touched ? heap->pools.size() : 0;
  return static_cast<std::uint32_t>(2 * pools) + (sample.server && sample.server->cap ? 1 : 0);
}

}  // namespace

bool AccountBook::is_needed_for(const TargetSample& sample) {
  return claims_in(sample) > 0 || sample.shared_memory || still_shared(sample) >= kLeastWorthABook ||
         pinned_and_unmapped(sample) >= kLeastWorthABook;
}

/// While no process comes or goes, what they share can fall only by being copied.
void AccountBook::follow_forks(const TargetSample& sample) {
  if (!sample.processes) return;
  const Forks now{sample.processes->roll, sample.processes->count, still_shared(sample)};
  const auto before = std::exchange(forks_, now).value_or(now);
  if (now.roll == before.roll) {
    unshared_ = minus_or_zero(unshared_ + before.still_shared, now.still_shared);
  } else if (now.count < before.count) {
    unshared_ = unshared_ / (before.count - 1) * (now.count - 1);  // each that ends takes its copies with it
  }
}

void AccountBook::follow_file_systems(Time now, const TargetSample& sample) {
  auto known = std::exchange(file_systems_, {});
  if (!sample.shared_memory) return;
  for (const auto& tmpfs : sample.shared_memory->file_systems) {
    file_systems_.insert(known.extract(tmpfs.path));
    auto& series = file_systems_.try_emplace(tmpfs.path, kPartResolution).first->second;
    if (series.buckets().empty() || series.buckets().back().begin < now)
      series.add(now, static_cast<double>(tmpfs.used));
  }
}

void AccountBook::observe(Time now, const TargetSample& sample, LeakThresholds thresholds) {
  follow_forks(sample);
  latest_ = divide(sample, unshared_);
  // A gauge takes a few passes to give its first reading, as after a restart of the agent.
  if (claims_in(sample) >= claims_) {
    unclaimed_since_.reset();
  } else if (!unclaimed_since_) {
    unclaimed_since_ = now;
  }
  if (unclaimed_since_ && now - *unclaimed_since_ < kLongestWaitForGauge) return;
  if (claims_in(sample) != claims_ || series_.empty()) {
    claims_ = claims_in(sample);
    opened_ = now;
    series_.clear();
    rest_ = LeakTracker();
    alive_ = heap_uncertainty_ = history::History(kPartResolution);
  } else if (std::ranges::any_of(series_, [now](const auto& part) { return !part.second.between(now).empty(); })) {
    return;
  }
  follow_file_systems(now, sample);

  const Bytes mapped_size = sample.shared_memory ? sample.shared_memory->mapped_size : 0;
  if (mapped_size > 0) least_mapped_size_ = std::min(least_mapped_size_.value_or(mapped_size), mapped_size);
  Bytes rest = minus_or_zero(mapped_size, least_mapped_size_.value_or(0));
  for (const auto part : kAllParts) {
    const Bytes held = latest_.parts[part];
    if (!has_ceiling(part)) rest += held;
    if (held > 0 || series_.contains(part) || part == Part::native)
      series_.try_emplace(part, kPartResolution).first->second.add(now, static_cast<double>(held));
  }
  if (sample.runtime_heap) {
    Bytes alive = 0;
    for (const auto& [bound, pool] : sample.runtime_heap->pools) alive += pool.level;
    alive_.add(now, static_cast<double>(alive));
    heap_uncertainty_.add(now, static_cast<double>(latest_.heap_uncertainty));
  }
  thresholds.expected_level = 0;  // that is of the whole
  rest_.observe({.time = now,
                 .value = static_cast<double>(rest),
                 .room = nearest_room(sample, Resource::memory),
                 .restarts_known = true},
                thresholds);
}

GrowthByPart AccountBook::growth(Time now, Seconds observed) const {
  if (now - opened_ < std::min(observed / 2, kEnoughToDivideGrowth)) return {.is_too_brief = true};
  const Time midway = now - observed / 2;
  // A pool of direct buffers grows in steps, of which the later half may have none.
  const double alive_per_second =
      std::max(floor_change(alive_, midway).per_second(), floor_change(alive_, now - observed * 3 / 4).per_second());
  GrowthByPart growth{.alive_per_second = alive_per_second,
                      .to_ceiling = latest_.to_ceiling,
                      .rest_per_second = floor_change(rest_.history(), midway).per_second(),
                      .rest_gained = floor_change(rest_.history(), now - observed).gain,
                      .rest = rest_.verdict(),
                      .heap_uncertainty = latest_.heap_uncertainty,
                      .uncertainty_per_second = floor_change(heap_uncertainty_, midway).per_second()};
  for (const auto& [part, series] : series_) growth.per_second[part] = floor_change(series, midway).per_second();
  return growth;
}

std::optional<GrowingTmpfs> AccountBook::find_tmpfs(const TargetSample& sample, std::optional<Time> since) {
  if (!sample.shared_memory) return std::nullopt;
  const auto rate_of = [&](const history::History& series) {
    return since ? floor_change(series, *since).per_second() : 0;
  };
  const double own = series_.contains(Part::tmpfs) ? rate_of(series_.at(Part::tmpfs)) : 0;
  if (own > 0 && own >= rate_of(rest_.history()) / kSameGrowth) {
    double least_difference = std::log(kSameGrowth);
    for (const auto& [path, series] : file_systems_) {
      const double rate = rate_of(series);
      if (rate <= 0 || std::abs(std::log(rate / own)) >= least_difference) continue;
      least_difference = std::abs(std::log(rate / own));
      growing_tmpfs_ = path;
    }
  }
  const auto& mounted = sample.shared_memory->file_systems;
  const auto use = std::ranges::find(mounted, growing_tmpfs_, &TmpfsUse::path);
  if (use == mounted.end() || use->size == 0 || !file_systems_.contains(growing_tmpfs_)) return std::nullopt;
  return GrowingTmpfs{*use, rate_of(file_systems_.at(growing_tmpfs_))};
}

}  // namespace memscout::analysis
