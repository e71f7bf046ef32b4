#pragma once

#include "agent/cli/command.h"

namespace memscout::cli {

/// `run`: the agent.
Command add_run_command(CLI::App& app);

}  // namespace memscout::cli
