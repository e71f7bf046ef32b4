#pragma once

// Format 1 of the state file, as released. This folder is frozen: it turns those bytes into the tags that format 2
// began with, and knows nothing of the classes that read them today.

#include <string>
#include <string_view>

#include "memscout/result.h"

namespace memscout::history::format_1 {

/// Fields in a fixed order, without tags.
Result<std::string> migrate_leaks(std::string_view bytes);

/// JSON.
Result<std::string> migrate_agent(std::string_view text);

}  // namespace memscout::history::format_1
