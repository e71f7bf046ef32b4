#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "memscout/sample.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// A coarse history of one instance's floors by type of memory: enough to say which type has grown.
class TypeHistory {
 public:
  void add(Time now, const MemoryUse& memory);
  void clear() { floors_.clear(); }

  /// The held type that has gained most since then, if any has gained.
  [[nodiscard]] std::optional<MemoryType> fastest_since(Time since) const;

  /// How far the cache stands above its lowest level since then.
  [[nodiscard]] double cache_gain_since(Time since) const;

  static void fields(auto& codec, auto& self) {
    codec(1, self.floors_);
    codec.require(std::ranges::is_sorted(self.floors_, {}, &Floors::begin));
  }

 private:
  static constexpr std::size_t kCacheIndex = 4;  ///< The held types come first, in the order of MemoryType.

  struct Floors {
    Time begin{};
    std::array<float, kCacheIndex + 1> bytes{};

    static void fields(auto& codec, auto& self) {
      codec(1, self.begin);
      for (std::uint32_t type = 0; type <= kCacheIndex; ++type) codec(2 + type, self.bytes[type]);
    }
  };

  void compact(Time now);
  [[nodiscard]] Floors lowest(Time from, Time until) const;

  std::vector<Floors> floors_;
};

}  // namespace memscout::analysis
