#pragma once

#include <functional>

#include "agent/cli/command.h"
#include "agent/http/client.h"

namespace memscout::cli {

using RequestLoader = std::function<Result<http::ClientRequest>()>;

/// Adds the flags for TLS, credentials and headers. Call the result once they are parsed: it reads their files.
/// Secrets come only from files, since any user can read a command line.
RequestLoader add_connection_options(CLI::App& command);

}  // namespace memscout::cli
