#pragma once

// The node's own verdicts in plain words.

#include <vector>

#include "agent/output/words/explanation.h"
#include "memscout/report.h"

namespace memscout::output {

/// What `explain node` says.
Explanation explain_node(const Report& report);

/// One line for each of the node's resources that is suspect or leaking, the worst first.
std::vector<Paragraph> node_headlines(const NodeReport& node);

}  // namespace memscout::output
