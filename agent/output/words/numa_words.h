#pragma once

// NUMA verdicts in plain words. Text is not wrapped.

#include <string>
#include <vector>

#include "memscout/numa.h"

namespace memscout::output {

const char* numa_name(NumaReason reason);
const char* numa_name(RestartOutcome outcome);

/// "0-3,8", from sorted ids.
std::string format_id_list(const std::vector<int>& ids);
/// "node 1" or "nodes 0-1".
std::string format_nodes(const std::vector<int>& ids);

struct NumaAdvice {
  std::string verdict;  ///< What is so, with its evidence.
  std::string remedy;
};

/// `reason` is one of `target.reasons()`.
NumaAdvice numa_advice(const TargetNuma& target, NumaReason reason);

/// For `explain`: a paragraph for each finding, or one on why there is none. Nothing on a machine with one node.
std::vector<std::string> numa_paragraphs(const TargetNuma& target);

/// One verdict for each cause, and the safe way out. The prediction is `blocked()`.
NumaAdvice restart_advice(const RestartPrediction& restart);

}  // namespace memscout::output
