#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "agent/profile/heap/cpython/layout.h"

namespace memscout::profile::cpython {

/// Follows the collector of cycles, whose oldest generation is where garbage piles up.
class Collector {
 public:
  /// False if garbage may have piled up since the last call; true if it was collected, if nothing grew old, or if
  /// this interpreter does not say.
  bool has_caught_up(Memory& memory, const Interpreter& interpreter);

 private:
  std::optional<std::array<std::uint64_t, 2>> runs_;  ///< Of the middle generation and of the oldest.
};

}  // namespace memscout::profile::cpython
