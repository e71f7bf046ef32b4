#include "agent/cli/command.h"

#include <CLI/CLI.hpp>

#include "agent/base/text.h"

namespace memscout::cli {

void add_output_option(CLI::App& command, OutputFormat& format) {
  const auto choose = [&format](const std::string& name) {
    format = name == "json" ? OutputFormat::json : OutputFormat::text;
  };
  command.add_option_function<std::string>("-o,--output", choose, "How to print the result (default text)")
      ->check(CLI::IsMember({"text", "json"}));
}

void add_root_options(CLI::App& command, host::Roots& roots) {
  const auto add = [&command](const char* flag, std::filesystem::path& path, const char* help) {
    command
        .add_option_function<std::string>(
            flag, [&path](const std::string& text) { path = text; }, help)
        ->type_name("PATH")
        ->default_str(path.string());
  };
  add("--path.procfs", roots.procfs, "The node's /proc");
  add("--path.sysfs", roots.sysfs, "The node's /sys");
  add("--path.cgroup", roots.cgroup, "The node's cgroup file system");
  add("--path.kubelet", roots.kubelet, "The kubelet's folder, for its checkpoints");
  add("--path.logs", roots.logs, "The folder with the kubelet's containers/ and pods/, for pod names");
  add("--path.docker", roots.docker, "Docker's data-root, for container names");
}

void add_agent_option(CLI::App& command, std::string& url) {
  url = "http://127.0.0.1:9477";
  command.add_option("--agent", url, "The running agent to ask")
      ->type_name("URL")
      ->envname("MEMSCOUT_AGENT")
      ->capture_default_str();
}

ExitCode report_error(const Error& error, ExitCode code) {
  fmt::print(stderr, "memscout: {}\n", printable(error.message));
  return code;
}

ExitCode exit_code_for(const Result<void>& outcome) {
  if (outcome) return ExitCode::done;
  return report_error(outcome.error(), outcome.error().code == EINVAL ? ExitCode::bad_input : ExitCode::failed);
}

}  // namespace memscout::cli
