#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "agent/cli/command.h"
#include "agent/daemon/config.h"

namespace memscout::cli {

using ConfigLoader = std::function<Result<daemon::Config>()>;

/// Adds `--config.file`, and a flag for each setting whose key starts with one of `prefixes`. Call the result once
/// the flags are parsed: it reads the file, and then lets the flags win.
ConfigLoader add_config_options(CLI::App& command, const std::vector<std::string_view>& prefixes = {""});

}  // namespace memscout::cli
