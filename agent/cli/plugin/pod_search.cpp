#include "agent/cli/plugin/pod_search.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "agent/base/parsing.h"
#include "agent/cli/user_output.h"
#include "agent/http/agent_client.h"
#include "agent/output/json/model_json.h"

namespace memscout::cli {
namespace {

tl::unexpected<Error> bad_name(std::string message) { return tl::unexpected(Error{std::move(message), EINVAL}); }

/// Also keeps a name from passing for one of kubectl's flags or selectors.
bool is_kubernetes_name(std::string_view name) {
  return !name.empty() && name.front() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string_view::npos;
}

/// POD, pod/POD, NAMESPACE/POD, or NAMESPACE/POD/CONTAINER as `top` prints it. What is not given is empty.
Result<PodContainer> parse_pod(const ClusterFlags& cluster, const PodFlags& flags) {
  std::vector<std::string> parts;
  for (std::string_view rest = flags.name; !rest.empty();) parts.emplace_back(take_until(rest, '/'));
  if (parts.size() == 2 && (parts[0] == "pod" || parts[0] == "pods")) parts.erase(parts.begin());
  if (parts.empty()) return bad_name("name a POD; `kubectl memscout top` lists them");
  if (parts.size() > 3 || !std::ranges::all_of(parts, is_kubernetes_name))
    return bad_name(fmt::format("'{}' is not a pod's name; for any other target, add --node NODE", flags.name));
  if (parts.size() == 1) return PodContainer{cluster.pod_namespace, parts[0], flags.container};
  if (!cluster.pod_namespace.empty() && cluster.pod_namespace != parts[0])
    return bad_name(fmt::format("'{}' is not in the namespace {}", flags.name, cluster.pod_namespace));
  return PodContainer{parts[0], parts[1], parts.size() == 3 && flags.container.empty() ? parts[2] : flags.container};
}

Result<FoundTarget> reach_node(const ClusterFlags& cluster, const std::string& node, std::string target) {
  const auto agents = find_agents(cluster, node);
  if (!agents) return tl::unexpected(agents.error());
  return FoundTarget{agents->front(), reach_agent(cluster, agents->front()), std::move(target)};
}

/// A report lists the worst first.
Result<void> choose_container(const Report& report, const PodContainer& wanted, FoundTarget& found) {
  const TargetReport* chosen = nullptr;
  std::vector<std::string> others;
  for (const auto& target : report.targets) {
    const auto& pod = target.sample.identity.pod;
    if (!pod || pod->pod_namespace != wanted.pod_namespace || pod->pod != wanted.pod) continue;
    if (chosen == nullptr && (wanted.container.empty() || wanted.container == pod->container)) {
      chosen = &target;
    } else {
      others.push_back(pod->container);
    }
  }
  if (chosen == nullptr && others.empty())
    return fail("the agent on {} sees nothing running in {}/{}", found.agent.node, wanted.pod_namespace, wanted.pod);
  if (chosen == nullptr) {
    return bad_name(fmt::format("{} has no running container {}, but has {}", wanted.pod, wanted.container,
                                fmt::join(others, ", ")));
  }
  found.name = chosen->sample.identity.name;
  found.grows = !chosen->verdicts.empty() && worst_verdict(chosen->verdicts).second->state >= State::suspect;
  if (wanted.container.empty() && !others.empty())
    print_note(fmt::format("{} is the pod's worst; -c chooses another: {}", found.name, fmt::join(others, ", ")));
  return {};
}

}  // namespace

void add_pod_options(CLI::App& command, PodFlags& flags) {
  command.add_option("POD", flags.name, "A pod, or NAMESPACE/POD[/CONTAINER] as top prints it")->type_name("");
  auto* container =
      command.add_option("-c,--container", flags.container, "Which of its containers (default the worst)");
  container->type_name("NAME");
  command.add_option("--node", flags.node, "Ask this node, about any target: a host service, a deleted pod, or node")
      ->type_name("NODE")
      ->excludes(container);
}

Result<FoundTarget> find_pod(const ClusterFlags& cluster, const PodFlags& flags) {
  if (!flags.node.empty()) {
    if (!is_kubernetes_name(flags.node)) return bad_name(fmt::format("'{}' is not a node's name", flags.node));
    return reach_node(cluster, flags.node, flags.name);
  }
  auto wanted = parse_pod(cluster, flags);
  if (!wanted) return tl::unexpected(wanted.error());
  Kubectl::Arguments arguments{"pod", wanted->pod};
  if (!wanted->pod_namespace.empty()) arguments.push_back("--namespace=" + wanted->pod_namespace);
  const auto pod = cluster.kubectl.get(arguments);
  if (!pod && pod.error().code == 0)
    return fail("{}; for a deleted pod or a host service, add --node NODE", pod.error().message);
  if (!pod) return tl::unexpected(pod.error());
  wanted->pod_namespace = text_at(*pod, "/metadata/namespace");
  const auto node = text_at(*pod, "/spec/nodeName");
  if (node.empty()) return fail("{}/{} is not on any node yet", wanted->pod_namespace, wanted->pod);

  // The name that has to do if the agent does not answer.
  const auto container = wanted->container.empty() ? text_at(*pod, "/spec/containers/0/name") : wanted->container;
  auto found = reach_node(cluster, node, fmt::format("{}/{}/{}", wanted->pod_namespace, wanted->pod, container));
  if (!found || !found->tunnel) return found;
  const auto report =
      http::read_answer<Report>(ask_through(cluster, *found->tunnel, "/api/v1/targets"), "a list of targets");
  if (!report) {
    found->tunnel = tl::unexpected(report.error());
  } else if (const auto chosen = choose_container(*report, *wanted, *found); !chosen) {
    return tl::unexpected(chosen.error());
  }
  return found;
}

}  // namespace memscout::cli
