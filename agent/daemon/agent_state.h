#pragma once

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

  /// The states of the verdicts and nothing else, so that those that stand make no event. Format 1 did not keep them.
  std::shared_ptr<const Report> standing;
};

std::string encode_agent_state(const AgentState& state);
Result<AgentState> decode_agent_state(std::string_view bytes);

}  // namespace memscout::daemon
