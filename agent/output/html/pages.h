#pragma once

// The agent's web pages. Each is one self-contained file that makes no request.

#include <string>

#include "memscout/report.h"

namespace memscout::output {

/// All targets, worst first.
std::string index_page(const Report& report);

/// `target` has its charts filled in.
std::string target_page(const TargetReport& target, const Report& report);

/// A target's page as a file to keep: without its link to the agent, and with `profile` added if one was just taken.
/// `served` is empty where no agent answered.
std::string page_to_save(std::string served, const Profile* profile);

}  // namespace memscout::output
