#pragma once

#include <optional>

#include "memscout/verdict.h"

namespace memscout::analysis {

/// Notices when a target's memory limit changes, in place or from one instance to the next.
class LimitWatch {
 public:
  /// `is_growing` is whether its memory was suspect or leaking until now.
  void observe(Time now, const TargetSample& sample, bool is_growing) {
    // Without a reading of its memory, a limit that is absent is only unknown.
    if (!sample.limit && !sample.memory) return;
    if (is_known_ && sample.limit != limit_) note({now, limit_, sample.limit, is_growing});
    is_known_ = true;
    limit_ = sample.limit;
  }

  /// Carries on from a replica that ended after this one began, at `began`.
  void succeed(const LimitWatch& predecessor, Time began, bool was_growing) {
    if (!change_ && is_known_ && predecessor.is_known_ && limit_ != predecessor.limit_)
      note({began, predecessor.limit_, limit_, was_growing});
  }

  /// Whether a kill that no growth has led up to is the doing of a lowered limit. If so, the change stays news.
  bool accounts_for_kill(Time now) {
    const auto change = recent_change(now);
    if (!change || !change->squeezed_a_level_target()) return false;
    last_felt_ = now;
    return true;
  }

  [[nodiscard]] std::optional<BasicLimitChange<Time>> recent_change(Time now) const {
    constexpr Seconds kNewsFor = std::chrono::hours(24);  // long enough for a day's highest load to meet the new limit
    return change_ && now - last_felt_ <= kNewsFor ? std::optional<BasicLimitChange<Time>>(*change_) : std::nullopt;
  }

  static void fields(auto& codec, auto& self) {
    codec(1, self.is_known_);
    codec(2, self.limit_);
    codec(3, self.change_);
    codec(4, self.last_felt_);
  }

 private:
  struct Change : BasicLimitChange<Time> {
    static void fields(auto& codec, auto& self) {
      codec(1, self.time);
      codec(2, self.from);
      codec(3, self.to);
      codec(4, self.was_growing);
    }
  };

  void note(const BasicLimitChange<Time>& change) {
    change_ = Change{change};
    last_felt_ = change.time;
  }

  bool is_known_ = false;
  std::optional<Bytes> limit_;
  Boxed<Change> change_;
  Time last_felt_{};  ///< The change, or the last kill that it caused.
};

}  // namespace memscout::analysis
