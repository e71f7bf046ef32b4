#pragma once

#include <algorithm>
#include <cstdint>

#include "memscout/units.h"

namespace memscout::analysis {

/// Counts the OOM kills that follow one another closely enough to be one loop.
class CrashLoop {
 public:
  void add_kill(Time now) {
    longest_life_ = kills(now) > 0 ? std::max(longest_life_, now - last_kill_) : Seconds{};
    kills_ = kills(now) + 1;
    last_kill_ = now;
  }

  /// None once the target has outlived the loop's longest life several times over.
  [[nodiscard]] std::uint32_t kills(Time now) const {
    // The shortest wait outlasts the kubelet's back-off. Slower loops than the longest are found by their growth.
    constexpr Seconds kShortestWait = std::chrono::minutes{15};
    constexpr Seconds kLongestWait = std::chrono::hours{12};
    const Seconds wait = kills_ < 2 ? kLongestWait : std::clamp(3 * longest_life_, kShortestWait, kLongestWait);
    return now - last_kill_ <= wait ? kills_ : 0;
  }

  static void fields(auto& codec, auto& self) {
    codec(1, self.kills_);
    codec(2, self.last_kill_);
    codec(3, self.longest_life_);
  }

 private:
  std::uint32_t kills_ = 0;
  Time last_kill_{};
  Seconds longest_life_{};
};

}  // namespace memscout::analysis
