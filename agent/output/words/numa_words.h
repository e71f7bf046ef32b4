#pragma once

// NUMA verdicts in plain words.

#include <string>
#include <vector>

#include "agent/output/words/paragraph.h"
#include "memscout/numa.h"
#include "memscout/profile.h"

namespace memscout::output {

/// "0-3,8", from sorted ids.
std::string format_id_list(const std::vector<int>& ids);
/// "node 1" or "nodes 0-1".
std::string format_nodes(const std::vector<int>& ids);

/// `reason` is one of `target.reasons()`.
Advice numa_advice(const TargetNuma& target, NumaReason reason);

Paragraph mapped_file_words(const MappedFile& file);
Advice caused_kill_advice(const CausedKill& kill);

/// One verdict for each cause, and the safe way out. The prediction is `blocked()`.
Advice restart_advice(const RestartPrediction& restart);

}  // namespace memscout::output
