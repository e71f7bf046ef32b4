#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/core/census.h"

namespace memscout::runtimes {

/// Adds up the objects in a sample of pages, pools or regions, and estimates each type's total and its error.
class TypeTally {
 public:
  /// Starts the next page of the sample, which stands for `weight` like it. Call it for empty pages too, and in the
  /// order of their addresses: the error is taken from how much neighbours differ.
  void next_unit(double weight);
  /// `type` is any number that tells types apart, such as the address of a class.
  void add(std::uint64_t type, double bytes, double count = 1);

  /// Largest first. Types with one name become one, and those with an empty name are dropped.
  [[nodiscard]] std::vector<TypeAmount> finish(const std::function<std::string(std::uint64_t type)>& name_of) const;

 private:
  struct Sums {
    double count = 0;
    double bytes = 0;
    double variance = 0;
    std::uint64_t unit =
        0;  ///< The last one that had this type, with its weight and bytes and those of the one before.
    double weight = 1;
    double in_unit = 0;
    double in_unit_before = 0;

    void close_unit(bool next_is_empty);
  };
  std::unordered_map<std::uint64_t, Sums> types_;
  std::uint64_t unit_ = 0;
  double weight_ = 1;
};

}  // namespace memscout::runtimes
