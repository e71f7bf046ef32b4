#pragma once

// The finished result of a pass, which is all that the outputs see. Every time and rate in it is real.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "memscout/boxed.h"
#include "memscout/finding.h"
#include "memscout/holdings.h"
#include "memscout/numa.h"
#include "memscout/oom.h"
#include "memscout/profile.h"
#include "memscout/sample.h"
#include "memscout/traced.h"
#include "memscout/verdict.h"

namespace memscout {

using ResourceVerdict = std::pair<Resource, const Verdict*>;

/// What runs out first comes first, and the table's order settles the rest.
std::vector<ResourceVerdict> verdicts_worst_first(const TargetVerdicts& verdicts);

/// The first of those. `verdicts` must not be empty.
ResourceVerdict worst_verdict(const TargetVerdicts& verdicts);

/// Null where the resource is not judged.
inline const Verdict* verdict_on(const TargetVerdicts& verdicts, Resource resource) {
  const auto found = verdicts.find(resource);
  return found == verdicts.end() ? nullptr : &found->second;
}

/// Whether the resource is suspect or leaking.
inline bool is_suspected(const TargetVerdicts& verdicts, Resource resource) {
  const auto* verdict = verdict_on(verdicts, resource);
  return verdict != nullptr && verdict->state >= State::suspect;
}

/// The latest OOM kill under a target's name, or its latest death during a leak, with what was known before it.
struct PostMortem {
  OomKill kill;
  std::uint64_t kills = 0;          ///< OOM kills under that name.
  std::optional<MemoryUse> memory;  ///< At the last pass; absent if it was too young for one. See also kill.victim.
  TargetVerdicts verdicts;
  std::shared_ptr<const Profile> profile;
  bool oom_killed = true;        ///< Otherwise it died in another way, and `kill` has only the target and the time.
  std::optional<Ending> ending;  ///< Of its main process, if that ended.
  bool ran_out = false;  ///< It was not OOM-killed, but crashed or met its bound: the death is put down to the leak.
  std::optional<WallTime> last_oom_kill;  ///< Where that was an earlier death than this one.
  ByResource<Piles> piles;                ///< Of the resources that were suspect.
  std::vector<WallTime> oom_kill_times;   ///< Of the last few under its name, oldest first.

  [[nodiscard]] std::optional<WallTime> time_of_last_oom_kill() const { return oom_killed ? kill.time : last_oom_kill; }
};

struct TargetReport {
  TargetSample sample;      ///< Only the identity, if it is `gone`.
  bool gone = false;        ///< It has ended, and is reported for its post-mortem.
  TargetVerdicts verdicts;  ///< None if it is ignored, or gone and not in a crash loop.
  TargetNuma numa;
  Boxed<PostMortem> post_mortem;
  std::shared_ptr<const Profile> profile;
  std::vector<Finding> findings;
  std::vector<BlindSpot> blind_spots;
  std::vector<Ending> endings;  ///< The last few under its name, oldest first.
  ByResource<Piles> piles;      ///< Only for suspect descriptors, mappings and mounts.
  ByResource<LazyChart> charts;

  [[nodiscard]] bool running() const { return !gone && !sample.vacant(); }

  /// The history behind a verdict, earlier instances included. Empty if there is none.
  [[nodiscard]] Chart chart(Resource resource) const {
    const auto found = charts.find(resource);
    return found == charts.end() ? Chart() : found->second();
  }
};

/// By time left, then those with something to tell, then by size.
std::vector<TargetReport> worst_first(std::vector<TargetReport> targets);

/// Whether `one` comes before `other` in that order.
bool is_worse(const TargetReport& one, const TargetReport& other);

/// The node as a subject: what it holds itself, and no target does.
struct NodeReport {
  ByResource<std::uint64_t> held;
  bool charges_known = true;  ///< See NodeUse.
  TargetVerdicts verdicts;    ///< One for each resource that could be read.
  std::vector<BlindSpot> blind_spots;
  ByResource<Piles> piles;  ///< Only for those that are suspect.
  ByResource<LazyChart> charts;

  [[nodiscard]] Chart chart(Resource resource) const {
    return charts.contains(resource) ? charts.at(resource)() : Chart();
  }
};

/// Stands for the node where a target is asked for, unless a target has this very name.
inline constexpr std::string_view kTheNode = "node";

struct Report {
  std::string version;
  std::string node;  ///< The host's name.
  WallTime time;
  double speedup = 1;
  std::uint64_t passes = 0;
  std::vector<TargetReport> targets;   ///< Worst first.
  std::uint64_t targets_left_out = 0;  ///< The smallest, when there are more than `targets.max`.
  NodeReport node_itself;
  MachineNuma numa;
  std::vector<ProbeStatus> probes;
  std::optional<std::string> state_problem;   ///< Why history is not being saved.
  std::optional<std::string> config_problem;  ///< Why an edit of the config file is not in force.
  std::uint64_t log_lines_dropped = 0;
};

}  // namespace memscout
