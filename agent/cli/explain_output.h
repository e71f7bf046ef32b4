#pragma once

// Prints an explanation, whichever way the agent was reached and wherever the profile was taken.

#include <string>

#include "agent/cli/command.h"
#include "memscout/profile.h"

namespace memscout::cli {

struct ExplainOutput {
  std::string html_file;
  bool verbose = false;
  OutputFormat format = OutputFormat::text;
};

/// Adds --html, --verbose and --output.
void add_explain_output_options(CLI::App& command, ExplainOutput& flags);

/// What to ask an agent for a target, or for the node.
std::string report_route(const std::string& target);

/// `body` is the agent's answer to that.
Result<void> show_report(const ExplainOutput& flags, const std::string& target, const Result<std::string>& body);

/// A profile that was just taken, with the verdict in `body` if there is one.
Result<void> show_profile(const ExplainOutput& flags, const Profile& profile, const Result<std::string>& body);

}  // namespace memscout::cli
