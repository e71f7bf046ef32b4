#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "memscout/moment.h"
#include "memscout/units.h"
#include "memscout/verdict.h"

namespace memscout::history {

/// The least and the most of the samples in one stretch of time.
struct Bucket {
  Time begin{};  ///< The first sample's time.
  float floor = 0;
  float peak = 0;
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

  /// A copy has storage of its own, since both may be added to.
  History(const History& other) : resolution_(other.resolution_) { move_to_new_storage(other.buckets()); }
  History(History&&) = default;
  History& operator=(const History& other) { return *this = History(other); }
  History& operator=(History&&) = default;
  ~History() = default;

  /// `time` must be later than any before it.
  void add(Time time, double value);

  /// Puts what `earlier` holds from before this history's first sample in front of it.
  void prepend(const History& earlier);

  [[nodiscard]] std::span<const Bucket> buckets() const { return storage_ ? *storage_ : std::span<const Bucket>(); }

  /// The buckets that begin at `from` or later, and before `until`.
  [[nodiscard]] std::span<const Bucket> between(Time from, Time until = Time::max()) const;

  /// The history as it is now. It copies one bucket and shares the rest, so every report can carry every chart.
  [[nodiscard]] LazyChart chart(const Moment& now) const;

  static void fields(auto& codec, auto& self) {
    auto columns = self.to_columns();
    codec(1, columns.begins);
    codec(2, columns.floors);
    codec(3, columns.peaks);
    codec(4, self.resolution_);
    if constexpr (!std::is_const_v<std::remove_reference_t<decltype(self)>>) codec.require(self.take(columns));
  }

 private:
  /// The buckets as they are stored: without a tag for each number.
  struct Columns {
    std::vector<double> begins;
    std::vector<float> floors;
    std::vector<float> peaks;
  };

  [[nodiscard]] Columns to_columns() const;
  /// Returns false if they are not a history.
  bool take(const Columns& columns);
  void move_to_new_storage(std::span<const Bucket> buckets);
  [[nodiscard]] std::vector<Bucket> compacted(std::vector<Bucket> buckets) const;

  /// Charts read this from other threads. So it is only appended to within its capacity, and only its last bucket is
  /// ever changed; anything else goes to new storage.
  std::shared_ptr<std::vector<Bucket>> storage_;
  std::uint32_t resolution_;
};

}  // namespace memscout::history
