#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "memscout/units.h"
#include "memscout/verdict.h"

namespace memscout::history {

/// The samples of one stretch of time.
struct Bucket {
  double begin = 0;  ///< Seconds: the first sample's time.
  float floor = 0;
  float peak = 0;

  static void fields(auto& codec, auto& self) { codec(self.begin, self.floor, self.peak); }
};

/// One series in bounded space: the older the samples, the more of them share a bucket.
class History {
 public:
  void add(Time time, double value);
  [[nodiscard]] std::span<const Bucket> buckets() const { return buckets_; }
  [[nodiscard]] Chart chart() const;

  static void fields(auto& codec, auto& self) { codec(self.buckets_); }

 private:
  std::vector<Bucket> buckets_;
};

}  // namespace memscout::history
