#pragma once

#include <map>
#include <optional>
#include <string>

#include "agent/analysis/accounts/division.h"
#include "agent/analysis/leak/leak_tracker.h"
#include "agent/analysis/verdict/facts.h"

namespace memscout::analysis {

/// Follows the parts of one instance's memory over time. Most targets have no part that is worth it.
class AccountBook {
 public:
  static bool is_needed_for(const TargetSample& sample);

  /// `sample` must have its memory.
  void observe(Time now, const TargetSample& sample, LeakThresholds thresholds);

  /// As of the last sample.
  [[nodiscard]] const Accounts& parts() const { return latest_.parts; }
  /// Where the growth of the last `observed` has gone.
  [[nodiscard]] GrowthByPart growth(Time now, Seconds observed) const;
  /// The tmpfs that has grown with the target since `since`. Once the growth is over, give no time: it is then the last
  /// one that did.
  std::optional<GrowingTmpfs> find_tmpfs(const TargetSample& sample, std::optional<Time> since);
  void forget_tmpfs() { growing_tmpfs_.clear(); }

  static void fields(auto& codec, auto& self) {
    codec(1, self.claims_);
    codec(2, self.series_);
    codec(3, self.rest_);
    codec(4, self.least_mapped_size_);
    codec(5, self.unshared_);
    codec(6, self.file_systems_);
    codec(7, self.growing_tmpfs_);
    codec(8, self.opened_);
    codec(9, self.alive_);
    codec(10, self.heap_uncertainty_);
  }

 private:
  /// A part's series is only asked for its change over half an episode, so a fifth of the usual detail is enough.
  static constexpr std::uint32_t kPartResolution = 4;

  void follow_forks(const TargetSample& sample);
  void follow_file_systems(Time now, const TargetSample& sample);

  Division latest_;
  std::uint32_t claims_ = 0;  ///< Which figures the division rests on. When that changes, bytes move between parts.
  std::optional<Time> unclaimed_since_;  ///< One of those figures has been missing since then.
  Time opened_{};
  std::map<Part, history::History> series_;
  LeakTracker rest_;
  history::History alive_{kPartResolution};  ///< In a runtime's pools.
  history::History heap_uncertainty_{kPartResolution};
  std::optional<Bytes> least_mapped_size_;

  Bytes unshared_ = 0;
  struct Forks {
    std::uint64_t roll = 0;
    std::uint32_t count = 0;
    Bytes still_shared = 0;
  };
  std::optional<Forks> forks_;  ///< At the last sample.

  std::map<std::string, history::History> file_systems_;  ///< What each tmpfs holds, by its path.
  std::string growing_tmpfs_;
};

}  // namespace memscout::analysis
