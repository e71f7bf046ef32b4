#pragma once

#include "agent/cli/command.h"

namespace memscout::cli {

/// `analyze FILE`: the agent's detector, run over an exported series.
Command add_analyze_command(CLI::App& app);

}  // namespace memscout::cli
