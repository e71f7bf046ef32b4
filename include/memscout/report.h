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

/// The one name that stands for a leak where there is no room for more, as in an alert.
struct Cause {
  Resource resource;  ///< The leak that it accounts for.
  std::string kind;   ///< "holder", "type" or "function".
  std::string name;
  WallTime since{};  ///< When it was first concluded.
};

/// What took up the limit at which a target was killed. The amounts add up to that limit.
struct KillAccounts {
  Bytes anon = 0;
  Bytes shared = 0;  ///< With what earlier instances have left in a tmpfs.
  Bytes kernel = 0;
  Bytes neighbours = 0;  ///< The other containers of its pod.
  Bytes unseen = 0;      ///< It came and went between two readings, and was not the victim's.
};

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
  std::vector<Finding> findings;
  std::optional<KillAccounts> accounts;  ///< Where it was killed at a cgroup's limit.
  std::optional<TmpfsUse> tmpfs;         ///< The one that held much of `accounts->shared`.

  /// From a third of the limit, a part of the accounts is what the reader has to deal with.
  [[nodiscard]] bool took_much(Bytes part) const { return part > kill.limit.value_or(0) / 3; }
  [[nodiscard]] bool was_filled_by_kernel() const { return accounts && took_much(accounts->kernel); }
  [[nodiscard]] bool was_filled_by_tmpfs() const { return accounts && tmpfs && took_much(accounts->shared); }
  [[nodiscard]] std::optional<WallTime> time_of_last_oom_kill() const { return oom_killed ? kill.time : last_oom_kill; }
};

struct TargetReport {
  TargetSample sample;      ///< Only the identity, if it is `gone`.
  bool gone = false;        ///< It has ended, and is reported for its post-mortem.
  TargetVerdicts verdicts;  ///< None if it is ignored, or gone and not in a crash loop.
  Accounts parts;
  Boxed<Cause> cause;               ///< Only while its resource is suspect or leaking. It is from `profile`.
  Boxed<LimitChange> limit_change;  ///< The latest, for a day.
  TargetNuma numa;
  Boxed<PostMortem> post_mortem;
  std::shared_ptr<const Profile> profile;
  std::optional<Seconds> profile_wait;  ///< How long it has waited for its turn to be profiled.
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

/// The cause that an alert may quote: a mere suspect's is not sent anywhere. Null if there is none.
inline const Cause* cause_of_alarm(const TargetReport& target) {
  const auto* verdict = target.cause ? verdict_on(target.verdicts, target.cause->resource) : nullptr;
  return verdict != nullptr && verdict->state == State::leaking ? &*target.cause : nullptr;
}

/// How long ago the target's profile ended, if it has: it is of an earlier instance, or is no longer brought up to
/// date.
std::optional<Seconds> age_of_ended_profile(const TargetReport& target, WallTime now);

/// What stands between a running target and an all-clear, the gravest first.
enum class Standing {
  troubled,       ///< It has a suspicion, a leak or a finding.
  partly_unseen,  ///< It has a blind spot.
  holder_grows,   ///< Its profile shows growth that no verdict does.
  too_early,      ///< Some resource has not been judged yet.
  rising,         ///< Something rises, by too little so far or ever more slowly.
  clear,          ///< Every part has been judged, and is level or fills up to a ceiling that fits.
};

Standing standing_of(const TargetReport& target, WallTime now);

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
