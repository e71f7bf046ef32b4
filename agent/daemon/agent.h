#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/daemon/agent_clock.h"
#include "agent/daemon/collector.h"
#include "agent/daemon/config.h"
#include "agent/daemon/config_watch.h"
#include "agent/daemon/reporter.h"
#include "agent/daemon/suspects.h"
#include "agent/heaps/gauges/heap_watch.h"
#include "agent/history/state_file.h"
#include "agent/http/routes.h"
#include "agent/profile/profiler.h"

namespace memscout::daemon {

/// The loop that makes a pass every interval, and between passes takes OOM kills and switches the rationed hooks.
class Agent {
 public:
  /// Without a state file it runs all the same, and reports why it keeps no history. The profiler's notes reach
  /// the `sinks` from its own thread.
  Agent(Config config, Result<history::StateFile> state_file, std::vector<EventSink> sinks);

  /// Returns, with history saved, once `stop` is readable.
  void run(host::Catalogue catalogue, int stop);

  http::Routes& routes() { return routes_; }

 private:
  std::optional<Moment> restore();
  void pass(Collector& collector, heaps::HeapWatch& heaps, profile::Profiler& profiler);
  void take_kills(Collector& collector);
  void save_new_deaths(Collector& collector);
  void save(Collector& collector);
  void hear(const Event& event);
  void tell(const Event& event) const;

  Config config_;
  ConfigWatch config_watch_{config_.source};
  std::vector<EventSink> sinks_;
  Result<history::StateFile> state_file_;
  std::optional<std::string> state_problem_;
  std::string pass_problem_;
  bool has_unsaved_deaths_ = false;
  probes::SteadyTime next_death_save_;
  Reporter reporter_;
  Suspicions suspicions_;
  std::set<std::string> heaps_in_doubt_;  ///< The targets, as of the last pass.
  AgentClock clock_;
  std::optional<Time> next_save_;
  http::Routes routes_;
};

}  // namespace memscout::daemon
