#pragma once

#include "agent/cli/command.h"

namespace memscout::cli {

/// `memscout numa`: placement against promises, and the kubelet's next restart.
Command add_numa_command(CLI::App& app);

}  // namespace memscout::cli
