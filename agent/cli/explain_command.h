#pragma once

#include "agent/cli/command.h"

namespace memscout::cli {

/// `explain TARGET`: a running agent's verdict on one target, in plain words.
Command add_explain_command(CLI::App& app);

}  // namespace memscout::cli
