#pragma once

#include "agent/cli/command.h"

namespace memscout::cli {

/// `doctor`: what works on this kernel with these privileges, and how to mend the rest.
Command add_doctor_command(CLI::App& app);

}  // namespace memscout::cli
