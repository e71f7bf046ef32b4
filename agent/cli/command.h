#pragma once

#include <functional>
#include <string>

#include "agent/host/roots.h"
#include "memscout/result.h"

namespace CLI {
class App;
}

namespace memscout::cli {

enum class ExitCode { done = 0, failed = 1, bad_input = 2, fail_on_matched = 3 };

/// A subcommand whose flags are registered, and what to do once they are parsed.
struct Command {
  CLI::App* app;
  std::function<ExitCode()> run;
};

enum class OutputFormat { text, json };

/// Adds `--output text|json`, which every command that reports takes.
void add_output_option(CLI::App& command, OutputFormat& format);

/// Adds the `--path.*` flags.
void add_root_options(CLI::App& command, host::Roots& roots);

/// Adds `--agent URL`, and sets `url` to its default.
void add_agent_option(CLI::App& command, std::string& url);

/// Prints "memscout: MESSAGE" to standard error and returns `code`.
ExitCode report_error(const Error& error, ExitCode code);

/// Reports the error, if there is one. Its code is EINVAL for bad input.
ExitCode exit_code_for(const Result<void>& outcome);

}  // namespace memscout::cli
