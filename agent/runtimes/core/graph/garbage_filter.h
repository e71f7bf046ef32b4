#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "agent/runtimes/core/census.h"
#include "agent/runtimes/core/graph/holding.h"

namespace memscout::runtimes::graph {

/// Takes garbage out of a series of censuses. Full collections can be many minutes apart, and between them garbage
/// that has grown old rises faster than any leak. So a type may rise only by what growing collections have gained of
/// it, and by what is left after a collection.
class GarbageFilter {
 public:
  /// `collected` is whether garbage has been collected since the census before.
  void correct(Census& census, const Holdings& holdings, bool collected);
  /// The part of the last census's `unproven_bytes` that is of this type.
  [[nodiscard]] double unproven_bytes_of(const std::string& type) const;

 private:
  /// Of the part of a type that no collection's gain explains.
  struct Rest {
    Amount floor;
    Amount last;
    double counted = 0;  ///< The bytes of the whole type at the last census.
    double rise = 0;     ///< Its usual one from census to census, in bytes.
    /// Garbage that the first census counted. It is kept on, so that its collection does not hide a rise.
    Amount first_garbage;
  };
  void follow(Rest& rest, Amount now, const TypeAmount& counted, bool collected) const;

  std::map<std::string, Rest> rests_;
  std::uint64_t censuses_ = 0;
  std::uint64_t collections_ = 0;
  bool just_collected_ = false;
};

}  // namespace memscout::runtimes::graph
