#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agent/daemon/agent_clock.h"
#include "memscout/report.h"
#include "memscout/result.h"

namespace memscout::daemon {

/// The agent's own section of the state file, beside the detector's.
struct AgentState {
  Moment saved;
  std::vector<PostMortem> post_mortems;

  /// Only the states of the verdicts and the findings, so that those that stand make no event, the causes, and the
  /// charts of dead targets, which the detector may have handed on. Format 1 did not keep them.
  std::shared_ptr<const Report> standing;

  std::map<std::string, std::vector<Ending>> endings;  ///< By target.

  std::optional<KillCounters> known_kills;  ///< The next agent counts the kills that it missed from these.
};

std::string encode_agent_state(const AgentState& state);
Result<AgentState> decode_agent_state(std::string_view bytes);

}  // namespace memscout::daemon
