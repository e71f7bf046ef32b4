// explain and open: what a pod's agent already knows.

#include <spawn.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>

#include "agent/cli/explain_output.h"
#include "agent/cli/plugin/plugin.h"
#include "agent/cli/plugin/pod_search.h"
#include "agent/cli/user_output.h"
#include "agent/output/html/svg_markup.h"

namespace memscout::cli {
namespace {

Result<FoundTarget> find_answering(const ClusterFlags& cluster, const PodFlags& pod) {
  auto found = find_pod(cluster, pod);
  if (found && !found->tunnel) return fail("no answer from {}: {}", found->agent.node, found->tunnel.error().message);
  return found;
}

Result<void> explain_pod(const ClusterFlags& cluster, const PodFlags& pod, const ExplainOutput& output) {
  const auto found = find_answering(cluster, pod);
  if (!found) return tl::unexpected(found.error());
  const auto target = found->name.empty() ? std::string(kTheNode) : found->name;
  auto shown = show_report(output, target, ask_through(cluster, *found->tunnel, report_route(target)));
  if (shown && found->grows && output.format == OutputFormat::text)
    print_note(fmt::format("`kubectl memscout profile {}` takes a profile from here", found->name));
  return shown;
}

/// In a session of its own, so that Ctrl-C here does not close the browser. Without a desktop, the link has to do.
void start_browser(std::string url) {
  std::string program = "xdg-open";
  const std::array<char*, 3> argv{program.data(), url.data(), nullptr};
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  ::posix_spawnp(nullptr, program.c_str(), nullptr, &attributes, argv.data(), environ);
}

Result<void> open_pod(const ClusterFlags& cluster, const PodFlags& pod, bool with_browser) {
  const auto found = find_answering(cluster, pod);
  if (!found) return tl::unexpected(found.error());
  const auto& tunnel = *found->tunnel;
  // A wrong name is better told here than in a browser.
  const auto known = ask_through(cluster, tunnel, found->name.empty() ? "/readyz" : report_route(found->name));
  if (!known) return tl::unexpected(known.error());

  const auto url = tunnel.url + (found->name.empty() ? "/" : "/?target=" + output::query_value(found->name));
  if (auto written = write_result("-", url + "\n"); !written) return written;
  print_note(fmt::format("this leads to the agent on {} until you press Ctrl-C", found->agent.node));
  if (with_browser) start_browser(url);
  if (const auto ended = tunnel.process->finish(); !ended) return tl::unexpected(ended.error());
  return fail("the connection to the agent on {} was lost", found->agent.node);
}

}  // namespace

Command add_explain_pod_command(CLI::App& app, const SharedClusterFlags& cluster) {
  auto* command = app.add_subcommand("explain", "Say in plain words what is known of a pod, and what to do next");
  const auto pod = std::make_shared<PodFlags>();
  const auto output = std::make_shared<ExplainOutput>();
  add_pod_options(*command, *pod);
  add_explain_output_options(*command, *output);
  return {command, [=] { return exit_code_for(explain_pod(*cluster, *pod, *output)); }};
}

Command add_open_pod_command(CLI::App& app, const SharedClusterFlags& cluster) {
  auto* command = app.add_subcommand("open", "Open a pod's page in the browser");
  const auto pod = std::make_shared<PodFlags>();
  add_pod_options(*command, *pod);
  const auto* no_browser = command->add_flag("--no-browser")->description("Only print its address");
  return {command, [=] { return exit_code_for(open_pod(*cluster, *pod, no_browser->count() == 0)); }};
}

}  // namespace memscout::cli
