#pragma once

// Links from a target's page to others of the agent. A saved page has none.

#include <string>

#include "memscout/report.h"

namespace memscout::output {

/// Paragraphs that lead from a dead target to what runs in its place, and back.
std::string workload_links(const TargetReport& target, const Report& report);

/// The page to save, and `profile` for other tools if it is not null.
std::string downloads_section(const std::string& target, const std::string& subject, const Profile* profile);

}  // namespace memscout::output
