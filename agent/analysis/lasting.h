#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "memscout/units.h"

namespace memscout::analysis {

/// Holds a finding back until it has lasted. Time with the condition counts up and time without it counts down five
/// times as fast, so a short gap neither restarts the wait nor clears the finding, and what comes and goes is not
/// raised.
template <typename Evidence>
class Lasting {
 public:
  /// Returns the latest evidence while the finding is raised.
  std::optional<Evidence> update(std::optional<Evidence> seen, Seconds elapsed, Seconds lasts) {
    elapsed = std::min(elapsed, lasts / 3);  // one reading after a stall is not a lasting condition
    held_ = std::clamp(std::min(held_, lasts) + (seen ? elapsed : -5 * elapsed), Seconds{0}, lasts);
    if (!seen && held_ <= Seconds{0}) raised_.reset();
    if (seen && (raised_ || held_ >= lasts)) raised_ = std::move(seen);
    return raised_;
  }

  /// Starts as raised, as after a restart of the agent.
  void resume(Evidence raised) {
    held_ = Seconds::max();  // the next update cuts it down to its wait
    raised_ = std::move(raised);
  }

  /// It is not raised, but has held for a tenth of its wait, which is more than a blip.
  [[nodiscard]] bool is_pending(Seconds lasts) const { return !raised_ && held_ > lasts / 10; }

  [[nodiscard]] const std::optional<Evidence>& raised() const { return raised_; }

 private:
  Seconds held_{0};
  std::optional<Evidence> raised_;
};

}  // namespace memscout::analysis
