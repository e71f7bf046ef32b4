#pragma once

#include "agent/cli/command.h"

namespace memscout::cli {

/// `top`: a live table from a running agent, worst first.
Command add_top_command(CLI::App& app);

}  // namespace memscout::cli
