#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/history/history.h"

namespace memscout::analysis {

/// Counts the OOM kills that follow one another closely enough to have one cause.
class KillRun {
 public:
  explicit KillRun(Seconds longest_wait) : longest_wait_(longest_wait) {}

  void add_kill(Time now);
  void clear() { kills_ = 0; }

  /// None once the longest gap in the run has passed several times over.
  [[nodiscard]] std::uint32_t kills(Time now) const;

  /// The earliest time there is, if there was none.
  [[nodiscard]] Time last_kill() const { return kills_ > 0 ? last_kill_ : Time::min(); }

  static void fields(auto& codec, auto& self) {
    codec(1, self.kills_);
    codec(2, self.last_kill_);
    codec(3, self.longest_gap_);
  }

 private:
  Seconds longest_wait_;
  std::uint32_t kills_ = 0;
  Time last_kill_{};
  Seconds longest_gap_{};
};

/// Whether the floor of `life` climbed towards `limit`, and did not stay level until a burst. Nothing if it has too
/// few readings to tell.
std::optional<bool> climbs_to(std::span<const history::Bucket> life, double limit);

}  // namespace memscout::analysis
