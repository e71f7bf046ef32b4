#pragma once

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
  std::vector<PostMortem> post_mortems;  ///< Without their profiles.
};

std::string encode_agent_state(const AgentState& state);
Result<AgentState> decode_agent_state(std::string_view bytes);

}  // namespace memscout::daemon
