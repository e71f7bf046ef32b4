#include "agent/cli/plugin/plugin.h"

#include <CLI/CLI.hpp>
#include <filesystem>

#include "agent/base/quantity.h"

namespace memscout::cli {
namespace {

void add_cluster_options(CLI::App& command, ClusterFlags& flags) {
  command.add_option("-n,--namespace", flags.pod_namespace, "The workloads' namespace")->type_name("NAME");
  command.add_option("--context", flags.kubectl.context, "As for kubectl")->type_name("NAME");
  command.add_option("--kubeconfig", flags.kubectl.kubeconfig, "As for kubectl")->type_name("FILE");
  command.add_option("--agent-namespace", flags.agent_namespace, "Where the chart is installed (default any)")
      ->type_name("NAME");
  add_duration_option(command, "--timeout", flags.timeout, "How long to wait for an agent");
}

}  // namespace

bool is_kubectl_plugin(std::string_view program) {
  return std::filesystem::path(program).filename() == "kubectl-memscout";
}

std::vector<Command> add_plugin_commands(CLI::App& app) {
  app.name("kubectl memscout");
  app.description("Asks a cluster's memscout agents, through your own kubectl.");
  const auto flags = std::make_shared<ClusterFlags>();
  std::vector commands{add_cluster_top_command(app, flags), add_explain_pod_command(app, flags),
                       add_open_pod_command(app, flags), add_profile_pod_command(app, flags)};
  add_cluster_options(app, *flags);  // as with kubectl, they may stand before the command or after it
  for (const auto& command : commands) add_cluster_options(*command.app, *flags);
  return commands;
}

void add_duration_option(CLI::App& command, const std::string& flag, Seconds& value, const std::string& help) {
  const auto assign = [flag, &value](const std::string& text) {
    const auto duration = parse_duration(text);
    if (!duration) throw CLI::ValidationError(flag, duration.error().message);
    if (*duration < Seconds(1) || *duration > std::chrono::hours(1))
      throw CLI::ValidationError(flag, "it must be from 1s to 1h");
    value = *duration;
  };
  command.add_option_function<std::string>(flag, assign, fmt::format("{} (default {:g}s)", help, value.count()))
      ->type_name("DURATION");
}

}  // namespace memscout::cli
