#pragma once

// How many objects of each class lie in the old generation, alive or not, by the headers in a sample of its pages.

#include <unordered_map>
#include <vector>

#include "agent/runtimes/hotspot/objects.h"

namespace memscout::runtimes::hotspot {

class HeaderSample {
 public:
  explicit HeaderSample(Heap& heap);

  [[nodiscard]] double count(const Klass& klass) const;
  /// More than this many would almost surely have shown in the sample.
  [[nodiscard]] double count_at_most(const Klass& klass) const;
  [[nodiscard]] bool is_old(Address object) const;

 private:
  struct Estimate {
    double count = 0;
    double variance = 0;
  };

  void scan(Heap& heap, AddressRange piece, double weight);

  std::unordered_map<const Klass*, Estimate> estimates_;
  std::vector<AddressRange> spaces_;  ///< Their filled parts, in order.
  std::uint64_t stretch_ = 1;         ///< How many pages each of the sample stands for.
};

}  // namespace memscout::runtimes::hotspot
