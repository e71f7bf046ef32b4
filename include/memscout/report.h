#pragma once

// The finished result of a pass, which is all that the outputs see. Unlike the detector's own, its verdicts and charts
// are in real time whatever the speedup: rates are per real second, and a `Time` counts Unix seconds.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "memscout/numa.h"
#include "memscout/oom.h"
#include "memscout/profile.h"
#include "memscout/sample.h"
#include "memscout/traced.h"
#include "memscout/verdict.h"

namespace memscout {

using ResourceVerdict = std::pair<Resource, const Verdict*>;

/// Those that there are, memory first.
inline std::vector<ResourceVerdict> verdicts_by_resource(const TargetVerdicts& verdicts) {
  std::vector<ResourceVerdict> all{{Resource::memory, &verdicts.memory}};
  if (verdicts.threads) all.emplace_back(Resource::threads, &*verdicts.threads);
  if (verdicts.processes) all.emplace_back(Resource::processes, &*verdicts.processes);
  return all;
}

/// The verdict on memory, unless threads or processes are under worse suspicion.
inline ResourceVerdict worst_verdict(const TargetVerdicts& verdicts) {
  ResourceVerdict worst{Resource::memory, &verdicts.memory};
  for (const auto& other : verdicts_by_resource(verdicts)) {
    if (other.second->state >= State::suspect && other.second->state > worst.second->state) worst = other;
  }
  return worst;
}

/// The latest OOM kill under a target's name, with what was known of the target before it.
struct PostMortem {
  OomKill kill;
  std::uint64_t kills = 0;          ///< Under that name.
  std::optional<MemoryUse> memory;  ///< At the last pass; absent if it was too young for one. See also kill.victim.
  std::optional<Verdict> verdict;   ///< On its memory.
  std::shared_ptr<const Profile> profile;
};

struct TargetReport {
  TargetSample sample;                     ///< Only the identity, if it is `gone`.
  bool gone = false;                       ///< It has ended, and is reported for its post-mortem.
  std::optional<TargetVerdicts> verdicts;  ///< Absent if it is ignored, or gone and not in a crash loop.
  TargetNuma numa;
  std::optional<PostMortem> post_mortem;
  std::shared_ptr<const Profile> profile;

  /// Empty in a Report. They are filled in on a copy, when someone asks about this one target.
  Chart memory_chart;
  Chart thread_chart;
  Chart process_chart;
};

struct Report {
  std::string version;
  std::string node;  ///< The host's name.
  WallTime time;
  double speedup = 1;
  std::uint64_t passes = 0;
  std::vector<TargetReport> targets;   ///< Worst first.
  std::uint64_t targets_left_out = 0;  ///< The smallest, when there are more than `targets.max`.
  MachineNuma numa;
  std::vector<ProbeStatus> probes;
  std::optional<std::string> state_problem;  ///< Why history is not being saved.
};

}  // namespace memscout
