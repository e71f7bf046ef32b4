#pragma once

#include <optional>
#include <string>

#include "agent/cli/clock.h"
#include "agent/cli/collector.h"
#include "agent/cli/config.h"
#include "agent/cli/reporter.h"
#include "agent/history/state_file.h"
#include "agent/output/routes.h"
#include "agent/profile/profiler.h"

namespace memscout::cli {

/// The loop that makes a pass every interval, and between passes takes OOM kills and switches the rationed hooks.
class Agent {
 public:
  /// Without a state file it runs all the same, and reports why it keeps no history.
  Agent(Config config, Result<history::StateFile> state_file);

  /// Returns, with history saved, once `stop` is readable.
  void run(host::Catalogue catalogue, int stop);

  output::Routes& routes() { return routes_; }

 private:
  std::optional<Moment> restore();
  void pass(Collector& collector, profile::Profiler& profiler);
  void take_kills(Collector& collector);
  void save();

  Config config_;
  Result<history::StateFile> state_file_;
  std::optional<std::string> state_problem_;
  std::string pass_problem_;
  Reporter reporter_;
  AgentClock clock_;
  std::optional<Time> next_save_;
  output::Routes routes_;
};

}  // namespace memscout::cli
