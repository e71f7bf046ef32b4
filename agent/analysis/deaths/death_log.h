#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "memscout/moment.h"
#include "memscout/report.h"

namespace memscout::analysis {

/// Counts OOM kills by target name and keeps the latest post-mortem of each. They outlive their target, because a
/// counter that vanishes with its container is never seen to rise.
///
/// A pass calls `follow_retries`, `count` and `add_gone`, in that order.
class DeathLog {
 public:
  static constexpr std::size_t kMostEntries = 1024;

  /// `keep` is how long an entry outlives its target.
  explicit DeathLog(Seconds keep) : keep_(keep) {}

  /// Takes a death with what was known before it. Returns false if it only adds to a kill of a moment ago, as when the
  /// kernel ends every process of a cgroup: the first one tells the story, and under memory.oom.group it alone counts.
  bool record(Time now, PostMortem post_mortem);

  /// If an OOM kill of a moment before is what ended the instance, adds the ending to its post-mortem and says so.
  bool add_to_kill(const TargetIdentity& target, const Ending& ending);

  /// A Job retries under a new name each time. A name that `before` lacks is taken for the retry of its workload's
  /// last dead target, which from then on is not judged: that hands its history to the new one. When the retry dies
  /// too, it takes over the count of kills, so that a loop leaves one dead target and not one for each round.
  void follow_retries(const Report& before, std::vector<TargetSample>& samples);

  /// Sets each sample's `oom_kills` to the count under its name, and its `ran_out`, and forgets what is too old.
  /// Without `traced`, a sample that came without a count stays so.
  void count(Time now, std::span<TargetSample> samples, bool traced);

  /// Appends a sample without readings for each dead target that has none, and returns how many of all samples the
  /// leak judge should see. That takes in those that may be waiting to be restarted: a crash loop can be too quick for
  /// any pass to see, and its alert must not end between two attempts.
  std::size_t add_gone(const Moment& now, std::vector<TargetSample>& samples);

  /// Puts back an entry from before the agent's restart.
  void restore(Time now, PostMortem post_mortem);

  [[nodiscard]] const PostMortem* find(const std::string& target) const;
  [[nodiscard]] std::vector<PostMortem> all() const;
  [[nodiscard]] std::vector<std::string> names() const;

  /// The latest OOM kill of each target, where it was at that bound.
  [[nodiscard]] std::vector<OomKill> kills_at(Bound bound) const;

 private:
  struct Entry {
    PostMortem post_mortem;
    Time needed{};
    std::optional<int> last_victim;
    std::uint32_t deaths = 0;  ///< Under this very name.
    bool untold = false;       ///< It ran out without an OOM kill, and no sample has said so yet.
    std::string retried_as;
  };

  static void inherit_kill_times(const PostMortem& earlier, PostMortem& later);
  Entry* last_dead_of(const TargetIdentity& newcomer, WallTime before, std::span<const TargetSample> samples);

  Seconds keep_;
  std::map<std::string, Entry> entries_;
  std::vector<CgroupId> retried_cgroups_;  ///< Empty ones that are still there, of targets that have been retried.
};

}  // namespace memscout::analysis
