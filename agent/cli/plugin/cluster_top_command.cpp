#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <future>
#include <set>

#include "agent/base/parsing.h"
#include "agent/cli/plugin/plugin.h"
#include "agent/cli/user_output.h"
#include "agent/http/agent_client.h"
#include "agent/output/json/model_json.h"
#include "agent/output/terminal/top_table.h"

namespace memscout::cli {
namespace {

/// Each is a kubectl of some 50 MiB, and a connection through the API server.
constexpr std::size_t kNodesAskedAtOnce = 16;

struct SilentNode {
  std::string node;
  std::string why;
};

struct ClusterAnswer {
  std::vector<Report> nodes;
  std::vector<SilentNode> unanswered;
  std::optional<std::vector<std::string>> without_agent;  ///< Absent if the user may not list nodes.
};

void describe(output::Fields& fields, SilentNode& silent) {
  fields("node", silent.node);
  fields("why", silent.why);
}

void describe(output::Fields& fields, ClusterAnswer& answer) {
  fields("nodes", answer.nodes);
  fields("unanswered", answer.unanswered);
  fields("without_agent", answer.without_agent);
}

Result<Report> report_from(const ClusterFlags& flags, const AgentPod& agent) {
  const auto tunnel = reach_agent(flags, agent);
  if (!tunnel) return tl::unexpected(tunnel.error());
  auto report = http::read_answer<Report>(ask_through(flags, *tunnel, "/api/v1/targets"), "a list of targets");
  if (!report) return report;
  report->node = agent.node;
  if (flags.pod_namespace.empty()) return report;
  std::erase_if(report->targets, [&](const TargetReport& target) {
    const auto& pod = target.sample.identity.pod;
    return !pod || pod->pod_namespace != flags.pod_namespace;
  });
  return report;
}

std::optional<std::vector<std::string>> nodes_without(const std::vector<AgentPod>& agents, const Kubectl& kubectl) {
  const auto listed = kubectl.run({"get", "nodes", "-o", "name"});
  if (!listed) return std::nullopt;
  std::set<std::string> nodes;
  for (std::string_view rest = *listed; !rest.empty();) {
    const auto line = take_until(rest, '\n');
    nodes.emplace(line.substr(line.find('/') + 1));
  }
  for (const auto& agent : agents) nodes.erase(agent.node);
  return std::vector(nodes.begin(), nodes.end());
}

ClusterAnswer ask_every_agent(const ClusterFlags& flags, const std::vector<AgentPod>& agents) {
  std::vector<Result<Report>> reports(agents.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> askers(std::min(agents.size(), kNodesAskedAtOnce));
  for (auto& asker : askers) {
    asker = std::async(std::launch::async, [&] {
      for (auto i = next++; i < agents.size(); i = next++) reports[i] = report_from(flags, agents[i]);
    });
  }
  ClusterAnswer answer{.without_agent = nodes_without(agents, flags.kubectl)};
  for (auto& asker : askers) asker.get();
  for (std::size_t i = 0; i < agents.size(); ++i) {
    if (reports[i]) {
      answer.nodes.push_back(std::move(*reports[i]));
    } else {
      answer.unanswered.push_back({agents[i].node, reports[i].error().message});
    }
  }
  return answer;
}

std::vector<std::string> gaps_in(const ClusterAnswer& answer) {
  std::vector<std::string> lines;
  std::map<std::string, std::vector<std::string>> by_cause;
  for (const auto& [node, why] : answer.unanswered) by_cause[why].push_back(node);
  lines.reserve(by_cause.size() + 1);
  for (const auto& [why, nodes] : by_cause)
    lines.push_back(fmt::format("No answer from {}: {}", output::some_of(nodes), why));
  if (!answer.without_agent) {
    lines.emplace_back("The nodes could not be listed, so some may have no agent.");
  } else if (!answer.without_agent->empty()) {
    lines.push_back(fmt::format("No agent on {}.", output::some_of(*answer.without_agent)));
  }
  return lines;
}

Result<void> show_cluster(const ClusterFlags& flags, OutputFormat format) {
  const auto agents = find_agents(flags);
  if (!agents) return tl::unexpected(agents.error());
  const auto answer = ask_every_agent(flags, *agents);
  auto written =
      write_result("-", format == OutputFormat::json
                            ? output::write_json(answer)
                            : output::render_cluster_top(answer.nodes, gaps_in(answer), terminal_layout(true)));
  if (written && answer.nodes.empty()) return fail("no agent answered");
  return written;
}

}  // namespace

Command add_cluster_top_command(CLI::App& app, const SharedClusterFlags& cluster) {
  auto* command = app.add_subcommand("top", "Show the targets of every node, worst first");
  const auto format = std::make_shared<OutputFormat>(OutputFormat::text);
  add_output_option(*command, *format);
  command->add_flag("-A,--all-namespaces")->description("As it does without -n");
  command->add_flag("--once")->description("Print the table once, as it always does");
  return {command, [cluster, format] { return exit_code_for(show_cluster(*cluster, *format)); }};
}

}  // namespace memscout::cli
