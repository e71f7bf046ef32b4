#include "agent/cli/numa_command.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "agent/analysis/findings/finding_judge.h"
#include "agent/analysis/numa/numa_judge.h"
#include "agent/cli/user_output.h"
#include "agent/host/cgroup/target_reader.h"
#include "agent/host/node/numa_reader.h"
#include "agent/http/agent_client.h"
#include "agent/output/json/model_json.h"
#include "agent/output/terminal/numa_view.h"

namespace memscout::cli {
namespace {

struct NumaOptions {
  std::string agent;
  host::Roots roots;
  std::string checkpoint;
  bool offline = false;
  bool all_targets = false;
  OutputFormat format = OutputFormat::text;
};

/// `json` is the machine's, with any field that only a newer agent has.
ExitCode print_numa(const MachineNuma& machine, const std::string& json, const NumaOptions& options,
                    const std::string& note = "") {
  const auto written =
      write_result("-", options.format == OutputFormat::json
                            ? output::indent_json(json)
                            : output::numa_view(machine, options.all_targets, paragraph_columns()) + note);
  return written ? ExitCode::done : report_error(written.error(), ExitCode::failed);
}

ExitCode judge_numa_once(const NumaOptions& options) {
  auto sample = options.offline ? NumaSample{} : host::NumaReader(options.roots).read();
  if (!options.checkpoint.empty()) {
    const auto read = host::read_named_checkpoint(options.checkpoint, sample);
    if (!read) return report_error(read.error(), ExitCode::bad_input);
  }

  std::vector<TargetSample> targets;
  if (auto read = options.offline ? targets : host::read_targets_once(options.roots)) {
    targets = std::move(*read);
  } else {
    report_error({"no targets are shown: " + read.error().message}, ExitCode::done);
  }

  const NumaSettings at_once{.lasts = Seconds{0}};
  auto machine = analysis::NumaJudge(at_once).judge(Time{}, sample, targets);
  analysis::FindingJudge findings;
  analysis::judge_placements(findings, {.numa = at_once}, targets, machine);
  const char* note = "";
  if (!options.checkpoint.empty() && machine.restart &&
      std::ranges::count(machine.restart->causes, RestartCause::machine_changed) > 0) {
    note = "\nIf the file is from another machine, add --offline.\n";
  } else if (sample.nodes.size() > 1) {
    note = "\nThis is one reading. A running agent also sees where threads run, what migrates and what lasts.\n";
  } else if (sample.nodes.empty() && sample.error.empty() && !options.offline) {
    note = "\nThis kernel shows no NUMA nodes.\n";
  }
  const auto printed = print_numa(machine, output::write_json(machine), options, note);
  if (sample.memory_checkpoint.state == CheckpointState::malformed) {
    return report_error({sample.memory_checkpoint.error}, ExitCode::bad_input);
  }
  if (sample.cpu_checkpoint.state == CheckpointState::malformed) {
    return report_error({sample.cpu_checkpoint.error}, ExitCode::bad_input);
  }
  return printed;
}

ExitCode run_numa(const CLI::App& command, const NumaOptions& options) {
  const auto given = command.get_options([](const CLI::Option* option) {
    return option->count() > 0 && (option->get_name().starts_with("--path.") || option->get_name() == "--checkpoint");
  });
  if (!given.empty()) return judge_numa_once(options);

  const auto body = http::ask_agent(options.agent, "/api/v1/numa");
  const auto machine = http::read_answer<MachineNuma>(body, "a NUMA report");
  if (machine) return print_numa(*machine, *body, options);
  const int code = machine.error().code;
  if (code == ECONNREFUSED && command.count("--agent") == 0) return judge_numa_once(options);
  return report_error(machine.error(), code == EINVAL ? ExitCode::bad_input : ExitCode::failed);
}

}  // namespace

Command add_numa_command(CLI::App& app) {
  auto* command =
      app.add_subcommand("numa", "Show where memory is, where it was promised, and whether the kubelet would restart");
  command->footer(
      "It asks the running agent. With none, or with --checkpoint or a --path flag, it reads the machine once.");
  const auto options = std::make_shared<NumaOptions>();
  add_agent_option(*command, options->agent);
  auto* checkpoint =
      command
          ->add_option("--checkpoint", options->checkpoint, "A memory_manager_state to judge in place of the kubelet's")
          ->type_name("FILE")
          ->check([](const std::string& path) { return path.empty() ? "the file's name is empty" : ""; });
  command->add_flag("--offline", options->offline, "Judge that file alone: it is from another machine")
      ->needs(checkpoint);
  command->add_flag("--all", options->all_targets, "List every target, however small");
  add_root_options(*command, options->roots);
  add_output_option(*command, options->format);
  return {command, [command, options] { return run_numa(*command, *options); }};
}

}  // namespace memscout::cli
