#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "agent/runtimes/cpython/layout.h"

namespace memscout::runtimes::cpython {

/// Follows the collector of cycles, whose oldest generation is where garbage piles up.
class Collector {
 public:
  /// Whether the oldest generation has been collected since the last call. Also true while the collector has had
  /// nothing to do since then, and if this interpreter does not say.
  bool has_caught_up(Memory& memory, const Interpreter& interpreter);

 private:
  std::optional<std::array<std::uint64_t, 2>> runs_;  ///< Of the youngest generation and of the oldest.
  bool has_survivors_ = false;                        ///< Of a young collection, which only a full one looks at again.
};

}  // namespace memscout::runtimes::cpython
