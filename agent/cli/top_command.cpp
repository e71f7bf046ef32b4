#include "agent/cli/top_command.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "agent/base/text.h"
#include "agent/cli/user_output.h"
#include "agent/http/agent_client.h"
#include "agent/output/json/model_json.h"
#include "agent/output/terminal/top_table.h"

namespace memscout::cli {
namespace {

struct TopOptions {
  std::string agent;
  OutputFormat format = OutputFormat::text;
  bool once = false;
};

Result<std::string> top_screen(const TopOptions& options, bool live) {
  auto body = http::ask_agent(options.agent, "/api/v1/targets");
  const auto report = http::read_answer<Report>(body, "a list of targets");
  if (!report) return tl::unexpected(report.error());
  if (options.format == OutputFormat::json) return body;
  return output::render_top(*report, terminal_layout(live));
}

ExitCode run_top(const TopOptions& options) {
  const bool live = !options.once && options.format == OutputFormat::text && ::isatty(STDOUT_FILENO) == 1;
  auto screen = top_screen(options, live);
  if (!screen)
    return report_error(screen.error(), screen.error().code == EINVAL ? ExitCode::bad_input : ExitCode::failed);
  // Home and clear, with line wrap off while it draws. No mode outlasts a frame, so Ctrl-C needs no cleaning up.
  const auto frame = [](const std::string& text) { return "\x1b[H\x1b[J\x1b[?7l" + text + "\x1b[?7h"; };
  while (true) {
    const auto text = screen ? *screen : printable(screen.error().message) + "\n";  // it may only be restarting
    if (auto written = write_result("-", live ? frame(text) : text); !written)
      return report_error(written.error(), ExitCode::failed);
    if (!live) return ExitCode::done;
    std::this_thread::sleep_for(std::chrono::seconds(2));
    screen = top_screen(options, live);
  }
}

}  // namespace

Command add_top_command(CLI::App& app) {
  auto options = std::make_shared<TopOptions>();
  auto* command = app.add_subcommand("top", "Show a running agent's targets, worst first");
  add_agent_option(*command, options->agent);
  add_output_option(*command, options->format);
  command->add_flag("--once", options->once, "Print the table once, as it does off a terminal");
  return {command, [options] { return run_top(*options); }};
}

}  // namespace memscout::cli
