#pragma once

// The one sampler of heaps. The address space is cut into strides of equally many units, such as pages, and one unit of
// each stride is read. Which one depends only on the stride's address, so each census meets the same units, and what
// has not changed cancels out of the growth. A stride is a power of two, so that it seldom changes as a heap grows.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/process/regions.h"
#include "agent/runtimes/core/census.h"

namespace memscout::runtimes {

struct UnitSample {
  std::vector<AddressRange> units;  ///< In the order of the ranges, and cut to them.
  std::uint64_t stride = 1;         ///< How many units each stands for.
};

/// About `most` units of `ranges` at most, and at least half as many if there are that many.
UnitSample sample_units(std::span<const AddressRange> ranges, Bytes unit_bytes, std::uint64_t most);

/// Part of a heap, of which one unit in each `stride` is read.
struct Stretch {
  AddressRange range;
  std::uint64_t stride = 1;
  bool gained = false;  ///< The heap did not have it at the first census.
};

/// A sample for a series of censuses. Addresses that the heap has gained since the first get as many units again, so a
/// small leak shows on top of a large heap.
class SteadySample {
 public:
  SteadySample(Bytes unit_bytes, std::uint64_t units) : unit_bytes_(unit_bytes), units_(units) {}

  /// `ranges` is all of the heap, in order. Each becomes one stretch or several, in the same order.
  std::vector<Stretch> plan(std::span<const AddressRange> ranges);
  /// The units to read, in order and cut to the stretch.
  [[nodiscard]] std::vector<AddressRange> units_of(const Stretch& stretch) const;

  /// All types, largest first, from those of the first addresses and of the gained ones. An error that is the same at
  /// each census does not blur the growth, so in the first addresses only that of the change counts.
  std::vector<TypeAmount> combine(const std::vector<TypeAmount>& in_first, const std::vector<TypeAmount>& in_gained);

 private:
  Bytes unit_bytes_;
  std::uint64_t units_;
  std::optional<std::vector<AddressRange>> first_ranges_;
  std::uint64_t first_stride_ = 1;
  std::optional<std::map<std::string, double>> first_bytes_by_type_;
};

}  // namespace memscout::runtimes
