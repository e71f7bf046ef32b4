#pragma once

// Under the name kubectl-memscout the program is `kubectl memscout`, and has these commands in place of its own.

#include <memory>
#include <string_view>
#include <vector>

#include "agent/cli/command.h"
#include "agent/cli/plugin/agents.h"

namespace memscout::cli {

/// `program` is the path that it was started by.
bool is_kubectl_plugin(std::string_view program);

std::vector<Command> add_plugin_commands(CLI::App& app);

/// The flags are filled in by the time that a command runs.
using SharedClusterFlags = std::shared_ptr<const ClusterFlags>;

Command add_cluster_top_command(CLI::App& app, const SharedClusterFlags& cluster);
Command add_explain_pod_command(CLI::App& app, const SharedClusterFlags& cluster);
Command add_open_pod_command(CLI::App& app, const SharedClusterFlags& cluster);
Command add_profile_pod_command(CLI::App& app, const SharedClusterFlags& cluster);

/// Adds a flag for a duration of 1 s to 1 h. `value` has its default.
void add_duration_option(CLI::App& command, const std::string& flag, Seconds& value, const std::string& help);

}  // namespace memscout::cli
