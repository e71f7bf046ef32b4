#pragma once

// From the name that a user typed to a target, and the agent that knows it.

#include <string>

#include "agent/cli/plugin/agents.h"

namespace CLI {
class App;
}

namespace memscout::cli {

struct PodFlags {
  std::string name;
  std::string container;
  std::string node;  ///< If it is given, `name` is any target on that node.
};

/// Adds POD, --container and --node.
void add_pod_options(CLI::App& command, PodFlags& flags);

struct FoundTarget {
  AgentPod agent;
  Result<Tunnel> tunnel;  ///< A profile can do without.
  std::string name;       ///< As the agent takes it.
  bool grows = false;     ///< It is known to be suspect or leaking.
};

/// Of a pod's containers it takes the one named, or else the worst. The error's code is EINVAL for a bad name.
Result<FoundTarget> find_pod(const ClusterFlags& cluster, const PodFlags& flags);

}  // namespace memscout::cli
