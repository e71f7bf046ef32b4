#include "agent/cli/command.h"

#include <CLI/CLI.hpp>

#include "memscout/text.h"

namespace memscout::cli {

void add_output_option(CLI::App& command, OutputFormat& format) {
  const auto choose = [&format](const std::string& name) {
    format = name == "json" ? OutputFormat::json : OutputFormat::text;
  };
  command.add_option_function<std::string>("-o,--output", choose, "How to print the result (default text)")
      ->check(CLI::IsMember({"text", "json"}));
}

ExitCode report_error(const Error& error, ExitCode code) {
  fmt::print(stderr, "memscout: {}\n", printable(error.message));
  return code;
}

}  // namespace memscout::cli
