#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "memscout/units.h"
#include "memscout/verdict.h"

namespace memscout::history {

/// The least and the most of the samples in one stretch of time.
struct Bucket {
  Time begin{};  ///< The first sample's time.
  float floor = 0;
  float peak = 0;

  static void fields(auto& codec, auto& self) { codec(self.begin, self.floor, self.peak); }
};

/// All of `buckets` as one, or nothing if there are none.
std::optional<Bucket> merged(std::span<const Bucket> buckets);

/// One series in bounded space. A bucket is never wider than its age divided by the resolution, so a window that ends
/// now is seen in the same detail whether it is ten minutes long or ten days.
class History {
 public:
  /// Enough to reach from seconds back to several weeks.
  static constexpr std::size_t kBucketsPerResolution = 20;

  explicit History(std::uint32_t resolution = 20) : resolution_(resolution) {}

  /// `time` must be later than any before it.
  void add(Time time, double value);

  /// Puts what `earlier` holds from before this history's first sample in front of it.
  void prepend(const History& earlier);

  [[nodiscard]] std::span<const Bucket> buckets() const { return buckets_; }

  /// The buckets that begin at `from` or later, and before `until`.
  [[nodiscard]] std::span<const Bucket> between(Time from, Time until = Time::max()) const;

  [[nodiscard]] Chart chart() const;

  static void fields(auto& codec, auto& self) {
    codec(self.buckets_);
    codec.require(std::ranges::adjacent_find(self.buckets_, std::greater_equal{}, &Bucket::begin) ==
                  self.buckets_.end());
  }

 private:
  void compact();

  std::vector<Bucket> buckets_;
  std::uint32_t resolution_;
};

}  // namespace memscout::history
