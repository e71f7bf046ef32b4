#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "agent/daemon/activity/activity_reader.h"
#include "agent/daemon/agent_clock.h"
#include "agent/daemon/config.h"
#include "agent/daemon/holdings/device_reader.h"
#include "agent/daemon/holdings/pile_keeper.h"
#include "agent/host/cgroup/catalogue.h"
#include "agent/host/cgroup/target_reader.h"
#include "agent/host/node/numa_reader.h"
#include "agent/probes/probes.h"

namespace memscout::daemon {

/// Everything that one pass read.
struct NodeSample {
  NumaSample machine;
  std::vector<TargetSample> targets;
  std::uint64_t left_out = 0;
  std::vector<ProbeStatus> probes;
  bool kills_traced = false;
  std::optional<KillCounters> kill_counters;  ///< In the first pass, and in every pass if kills are not traced.
  std::vector<ProcessExit> exits;
  NodeUse node_itself;
  ProfilesByTarget profiles;  ///< The latest of each target that has one.
  std::map<std::string, Seconds> profile_waits;
  BusyCodeByTarget busy_code;
};

/// Joins the BPF programs and the node's files into samples.
class Collector {
 public:
  /// Loads the BPF programs, which can take a second.
  Collector(const Config& config, host::Catalogue catalogue);

  /// `watched` targets are read in full whether or not anything ran in them.
  Result<NodeSample> pass(const Moment& now, std::unordered_set<CgroupId> watched);

  /// Says what piles up in the suspects of a report on the last pass.
  void add_piles(const Moment& now, Report& report) { piles_.add_piles(now, report); }

  std::vector<OomKill> take_oom_kills(WallTime now);
  Result<KillCounters> read_kill_counters(WallTime now);
  [[nodiscard]] int oom_descriptor() const { return probes_.oom_descriptor(); }

  [[nodiscard]] std::optional<probes::SteadyTime> next_hook_switch() const { return probes_.next_switch(); }
  void switch_hooks_if_due();

  [[nodiscard]] const host::Catalogue& catalogue() const { return catalogue_; }

 private:
  void count_kills(WallTime now, NodeSample& sample);
  void hold_back_newcomers(NodeSample& sample);

  host::Catalogue catalogue_;
  host::Walker counter_walker_;
  bool has_counted_kills_ = false;
  host::NumaReader numa_reader_;
  NumaNodes nodes_;
  host::TargetReader reader_;
  probes::Probes probes_;
  HoldingsReader holdings_{catalogue_, probes_};
  PileKeeper piles_{holdings_};
  DeviceReader devices_{catalogue_, probes_};
  ActivityReader activity_{catalogue_, probes_};
  std::optional<std::unordered_set<CgroupId>> seen_;  ///< In the previous pass.
  std::map<CgroupId, Placement> held_back_;           ///< Of the targets that were new in the last pass.
};

/// Whether CPUs are set aside for work that must not be interrupted, as attaching a hook does.
bool has_isolated_cpus(const host::Roots& roots);

}  // namespace memscout::daemon
