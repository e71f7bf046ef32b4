#pragma once

#include <optional>

#include "agent/base/real_clock.h"

namespace memscout::profile {

/// Says when the hooks on page faults must rest, for the sake of a target that is not profiled and does little but
/// fault. Even an empty hook slows such a storm by over 3%, so only taking the hooks off helps.
class FaultRation {
 public:
  /// Long enough to be a profile of its own: samples cannot be kept across a rest, in which their pages may change
  /// hands unseen.
  static constexpr Seconds kStretch{120};
  /// The hooks cost a storm up to 8%. Meeting it for two minutes in seven makes that 2.3%.
  static constexpr Seconds kRest{300};

  explicit FaultRation(double speedup) : stretch_(kStretch / speedup), rest_(kRest / speedup) {}

  /// `slowing` is whether the hooks have met a storm since the last call.
  void account(bool slowing, Clock::time_point now);

  [[nodiscard]] bool resting() const { return rest_ends_.has_value(); }
  [[nodiscard]] Seconds stretch() const { return stretch_; }

 private:
  Seconds stretch_;
  Seconds rest_;
  Seconds owed_{};  ///< Time in which a storm was slowed, less what calm has made up for.
  std::optional<Clock::time_point> accounted_, rest_ends_;
};

}  // namespace memscout::profile
