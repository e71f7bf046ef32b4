#pragma once

// The chart's pods, as kubectl shows them, and the way to each.

#include <memory>
#include <string>
#include <vector>

#include "agent/cli/plugin/kubectl.h"

namespace memscout::cli {

/// What every command of the plugin takes.
struct ClusterFlags {
  Kubectl kubectl;
  std::string pod_namespace;    ///< The workloads'. Empty if it was not given.
  std::string agent_namespace;  ///< Empty to look in all.
  Seconds timeout{20};          ///< To reach an agent, and as long again for its answer.
};

struct AgentPod {
  std::string node;
  std::string pod_namespace;
  std::string name;
  int port = 0;
  std::string trouble;  ///< Why it cannot answer, where its status tells: "CrashLoopBackOff".
  std::shared_ptr<const nlohmann::json> manifest;
};

/// One for each node that has any, by the node's name; or only the one on `node`. None at all is an error.
Result<std::vector<AgentPod>> find_agents(const ClusterFlags& flags, const std::string& node = {});

Result<Tunnel> reach_agent(const ClusterFlags& flags, const AgentPod& agent);

/// The body of a route, through that tunnel.
Result<std::string> ask_through(const ClusterFlags& flags, const Tunnel& tunnel, const std::string& route);

}  // namespace memscout::cli
