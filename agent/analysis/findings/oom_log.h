#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "memscout/report.h"

namespace memscout::analysis {

/// Counts OOM kills by target name and keeps the latest post-mortem of each. They outlive their target, because a
/// counter that vanishes with its container is never seen to rise.
class OomLog {
 public:
  static constexpr std::size_t kMostEntries = 1024;

  /// `keep` is how long an entry outlives its target.
  explicit OomLog(Seconds keep) : keep_(keep) {}

  /// Takes a kill with what was known before it. Returns false if it only adds to a kill of a moment ago, as when the
  /// kernel ends every process of a cgroup: the first one tells the story.
  bool record(Time now, PostMortem post_mortem);

  /// For when kills are not traced: one kill for each rise of the samples' own `oom_kills` since the last call.
  std::vector<OomKill> kills_from_counters(WallTime time, std::span<const TargetSample> samples);

  /// Call once a pass. Sets each sample's `oom_kills` to the count under its name, and forgets what is too old.
  /// Without `traced`, a sample that came without a count stays so.
  void count(Time now, std::span<TargetSample> samples, bool traced);

  /// Puts back an entry from before the agent's restart.
  void restore(Time now, PostMortem post_mortem);

  [[nodiscard]] const PostMortem* find(const std::string& target) const;
  [[nodiscard]] std::vector<PostMortem> all() const;

 private:
  struct Entry {
    PostMortem post_mortem;
    Time needed{};
    std::optional<int> last_victim;
  };

  Seconds keep_;
  std::map<std::string, Entry> entries_;
  std::optional<std::map<CgroupId, std::uint64_t>> counters_;
};

}  // namespace memscout::analysis
