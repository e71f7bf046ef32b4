#include "agent/cli/plugin/agents.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "agent/http/agent_client.h"

namespace memscout::cli {
namespace {

std::string trouble_of(const nlohmann::json& pod) {
  if (!text_at(pod, "/metadata/deletionTimestamp").empty()) return "Terminating";
  for (const auto& container : list_at(pod, "/status/containerStatuses")) {
    auto reason = text_at(container, "/state/waiting/reason");
    if (text_at(container, "/name") == "memscout" && !reason.empty()) return reason;
  }
  auto phase = text_at(pod, "/status/phase");
  return phase == "Running" ? "" : phase;
}

/// Anyone may give a pod our label. Only those who could take over a node anyway may also give it the host's pids, and
/// `profile` runs an agent's image with more privileges than that.
std::optional<AgentPod> agent_in(const nlohmann::json& pod) {
  const auto node = text_at(pod, "/spec/nodeName");
  if (node.empty() || !pod.at("spec").value("hostPID", false)) return std::nullopt;
  for (const auto& container : list_at(pod, "/spec/containers")) {
    for (const auto& port : list_at(container, "/ports")) {
      if (text_at(container, "/name") != "memscout" || text_at(port, "/name") != "metrics") continue;
      return AgentPod{.node = node,
                      .pod_namespace = text_at(pod, "/metadata/namespace"),
                      .name = text_at(pod, "/metadata/name"),
                      .port = port.value("containerPort", 0),
                      .trouble = trouble_of(pod),
                      .manifest = std::make_shared<nlohmann::json>(pod)};
    }
  }
  return std::nullopt;
}

}  // namespace

Result<std::vector<AgentPod>> find_agents(const ClusterFlags& flags, const std::string& node) {
  const bool anywhere = flags.agent_namespace.empty();
  Kubectl::Arguments arguments{"pods", anywhere ? "--all-namespaces" : "--namespace=" + flags.agent_namespace, "-l",
                               "app.kubernetes.io/name=memscout"};
  if (!node.empty()) arguments.push_back("--field-selector=spec.nodeName=" + node);
  const auto pods = flags.kubectl.get(arguments);
  if (!pods && anywhere && pods.error().code == 0)
    return fail("{}; if you may not list every namespace, name the agents' with --agent-namespace",
                pods.error().message);
  if (!pods) return tl::unexpected(pods.error());

  std::map<std::string, AgentPod> by_node;  // during an upgrade a node has two
  for (const auto& pod : list_at(*pods, "/items")) {
    const auto agent = agent_in(pod);
    if (agent && (agent->trouble.empty() || !by_node.contains(agent->node))) by_node[agent->node] = *agent;
  }
  if (by_node.empty()) {
    return fail("there is no memscout agent {}{}; the chart installs one on each node",
                node.empty() ? "in this cluster" : "on the node " + node,
                anywhere ? "" : " under the namespace " + flags.agent_namespace);
  }
  std::vector<AgentPod> agents;
  agents.reserve(by_node.size());
  for (auto& [name, agent] : by_node) agents.push_back(std::move(agent));
  return agents;
}

Result<Tunnel> reach_agent(const ClusterFlags& flags, const AgentPod& agent) {
  if (!agent.trouble.empty()) return fail("its agent {}/{} is {}", agent.pod_namespace, agent.name, agent.trouble);
  return flags.kubectl.forward(agent.pod_namespace, agent.name, agent.port, flags.timeout);
}

Result<std::string> ask_through(const ClusterFlags& flags, const Tunnel& tunnel, const std::string& route) {
  auto body = http::ask_agent(tunnel.url, route, flags.timeout);
  if (!body && body.error().code == ECONNREFUSED) return fail("its agent gave no answer");
  return body;
}

}  // namespace memscout::cli
