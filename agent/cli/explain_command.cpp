#include "agent/cli/explain_command.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "agent/base/quantity.h"
#include "agent/base/text.h"
#include "agent/cli/config_flags.h"
#include "agent/cli/explain_output.h"
#include "agent/cli/profile_handover.h"
#include "agent/cli/user_output.h"
#include "agent/daemon/suspects.h"
#include "agent/host/node/numa_reader.h"
#include "agent/http/agent_client.h"
#include "agent/output/json/answers.h"
#include "agent/profile/on_request.h"

namespace memscout::cli {
namespace {

struct ExplainFlags {
  std::string target;
  std::string agent_url;
  ExplainOutput output;
  const CLI::Option* profile = nullptr;
  std::string profile_duration;
  bool uprobes = false;
  bool hands_over = false;
  ConfigLoader load_config;
};

Result<std::string> ask_about_target(const ExplainFlags& flags, const std::string& target) {
  return http::ask_agent(flags.agent_url, report_route(target));
}

/// A line now and then, so that a long wait does not look like a hang.
auto progress_notes() {
  return [next = Seconds(10)](const Profile& profile) mutable {
    constexpr double kLongerEachTime = 1.5;
    if (profile.duration < next) return;
    next = profile.duration * kLongerEachTime;
    const auto* found = has_answer(profile)                    ? "confirming an answer"
                        : leading_evidence(profile) != nullptr ? "some types grow; looking for what holds them"
                                                               : "nothing to blame yet";
    print_note(fmt::format("after {}: {}", format_duration(profile.duration), found));
  };
}

/// What the agent has found, if there is one, decides what else is worth a look.
void add_findings(const ExplainFlags& flags, Suspect& suspect) {
  const auto answer = http::read_answer<output::TargetAnswer>(ask_about_target(flags, suspect.name), "a report");
  if (!answer || is_suspected(answer->target.verdicts, Resource::memory)) return;
  const auto has = [&](FindingReason reason) {
    return std::ranges::count(answer->target.findings, reason, &Finding::reason) > 0;
  };
  suspect.storms = has(FindingReason::fault_storm);
  suspect.churns = has(FindingReason::thread_churn);
}

Result<Profile> take_profile(const ExplainFlags& flags) {
  const auto bad_input = [](const Error& error) { return tl::unexpected(Error{error.message, EINVAL}); };
  std::optional<Seconds> duration;
  if (!flags.profile_duration.empty()) {
    const auto given = parse_duration(flags.profile_duration);
    if (!given) return bad_input({"--profile: " + given.error().message});
    if (*given < Seconds(1)) return bad_input({"--profile needs at least 1s"});
    duration = *given;
  }
  auto config = flags.load_config();
  if (!config) return bad_input(config.error());
  auto catalogue = host::Catalogue::open(config->roots, config->subtree);
  if (!catalogue) return tl::unexpected(catalogue.error());
  if (!catalogue->hierarchy().real)
    return bad_input({"--profile needs this machine's cgroups, not a copy of their files"});
  auto suspect = daemon::find_suspect(*catalogue, flags.target);
  if (!suspect) return bad_input(suspect.error());
  suspect->wants_placement = host::NumaReader(config->roots).read().nodes.size() > 1;
  add_findings(flags, *suspect);

  config->profiling.uprobes |= flags.uprobes;
  print_note(fmt::format("profiling {} {} {}", suspect->name, duration ? "for" : "until there is an answer, for up to",
                         format_duration(duration.value_or(profile::kLongestProfileOnRequest))));
  return profile::profile_on_request(
             *suspect, duration, config->profiling,
             {.procfs = config->roots.procfs, .cgroup_v1 = catalogue->hierarchy().v1, .log = print_note},
             [&duration, note = progress_notes()](const Profile& so_far) mutable {
               if (!duration) note(so_far);
             })
      .map_error([](const Error& error) { return Error{error.message}; });
}

Result<void> explain_with_profile(const ExplainFlags& flags) {
  const auto profile = take_profile(flags);
  if (!profile) return tl::unexpected(profile.error());
  if (flags.hands_over) return hand_over(*profile);
  return show_profile(flags.output, *profile, ask_about_target(flags, profile->target));
}

Result<void> explain_target(ExplainFlags flags) {
  if (flags.target.empty() && !parse_duration(flags.profile_duration)) {
    std::swap(flags.target, flags.profile_duration);  // in `explain --profile cart`, the flag took the name
  }
  if (flags.target.empty()) return tl::unexpected(Error{"name a TARGET; `memscout top` lists them", EINVAL});
  if (flags.profile->count() > 0) {
    if (flags.target == kTheNode)
      return tl::unexpected(Error{"--profile is for a target, and the node is not one", EINVAL});
    return explain_with_profile(flags);
  }
  return show_report(flags.output, flags.target, ask_about_target(flags, flags.target));
}

}  // namespace

Command add_explain_command(CLI::App& app) {
  auto flags = std::make_shared<ExplainFlags>();
  auto& command = *app.add_subcommand("explain", "Say in plain words what is known of one target, and what to do next");
  command
      .add_option("TARGET", flags->target,
                  "Its name, workload or cgroup, or a part of its name that no other has; or node, for the node itself")
      ->type_name("");
  add_agent_option(command, flags->agent_url);
  add_explain_output_options(command, flags->output);
  auto* profile = command.add_option(
      "--profile", flags->profile_duration,
      "Also find what holds its growth, for as long as given or until it is found. Needs root, but no agent");
  flags->profile = profile->expected(0, 1)->type_name("[DURATION]");
  command.add_flag("--uprobes", flags->uprobes, "Also probe malloc and free, which slows the target down")
      ->needs(profile);
  command.add_flag(kHandoverFlag, flags->hands_over)->needs(profile)->group("");  // only the plugin gives it
  flags->load_config = add_config_options(
      command, {"path.", "cgroup.", "profiling.uprobe_", "profiling.slowdown", "profiling.longest_pause"});
  return {&command, [flags] { return exit_code_for(explain_target(*flags)); }};
}

}  // namespace memscout::cli
