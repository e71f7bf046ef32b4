#pragma once

// The agent's web pages. Each is one self-contained file that makes no request.

#include <string>

#include "agent/output/words/explanation.h"
#include "memscout/report.h"

namespace memscout::output {

/// All targets, worst first.
std::string index_page(const Report& report);

/// One that is to be saved has no link to the agent.
std::string target_page(const Subject& subject);

/// What the node itself holds.
std::string node_page(const Report& report, bool saved);

/// For a profile of a target that no agent watches.
std::string profile_page(const Profile& profile);

}  // namespace memscout::output
