#include <CLI/CLI.hpp>
#include <algorithm>

#include "agent/cli/analyze_command.h"
#include "agent/cli/command.h"
#include "agent/cli/doctor_command.h"
#include "agent/cli/explain_command.h"
#include "agent/cli/numa_command.h"
#include "agent/cli/plugin/plugin.h"
#include "agent/cli/run_command.h"
#include "agent/cli/scan/scan_command.h"
#include "agent/cli/top_command.h"

namespace memscout::cli {
namespace {

std::vector<Command> add_own_commands(CLI::App& app) {
  return {add_run_command(app),     add_top_command(app),  add_explain_command(app), add_scan_command(app),
          add_analyze_command(app), add_numa_command(app), add_doctor_command(app)};
}

ExitCode dispatch(int argc, char** argv) {
  CLI::App app("Finds memory leaks and NUMA imbalance, per cgroup.", "memscout");
  app.set_version_flag("--version", MEMSCOUT_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(44);
  const auto commands = is_kubectl_plugin(argv[0]) ? add_plugin_commands(app) : add_own_commands(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // --help or --version
    app.exit(request);
    return ExitCode::done;
  } catch (const CLI::ParseError& error) {
    return report_error({fmt::format("{}; see --help", error.what())}, ExitCode::bad_input);
  }
  const auto chosen = std::ranges::find_if(commands, [](const Command& command) { return command.app->parsed(); });
  if (chosen != commands.end()) return chosen->run();
  fmt::print(stderr, "{}", app.help());
  return ExitCode::bad_input;
}

}  // namespace
}  // namespace memscout::cli

int main(int argc, char** argv) {
  using memscout::cli::ExitCode;
  try {
    return static_cast<int>(memscout::cli::dispatch(argc, argv));
  } catch (const std::exception& error) {
    return static_cast<int>(memscout::cli::report_error({error.what()}, ExitCode::failed));
  }
}
