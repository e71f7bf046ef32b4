#pragma once

#include "agent/cli/command.h"

namespace memscout::cli {

/// `memscout scan --prometheus URL`: the detector over every container that a Prometheus knows.
Command add_scan_command(CLI::App& app);

}  // namespace memscout::cli
