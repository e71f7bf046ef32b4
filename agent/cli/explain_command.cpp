#include "agent/cli/explain_command.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "agent/base/quantity.h"
#include "agent/base/text.h"
#include "agent/cli/config_flags.h"
#include "agent/cli/user_output.h"
#include "agent/daemon/suspects.h"
#include "agent/http/agent_client.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/json/answers.h"
#include "agent/output/terminal/explanation_view.h"
#include "agent/output/words/profile_words.h"
#include "agent/profile/profiler.h"

namespace memscout::cli {
namespace {

constexpr Seconds kDefaultProfileDuration{30};

struct ExplainFlags {
  std::string target;
  std::string agent_url;
  std::string html_file;
  OutputFormat format = OutputFormat::text;
  const CLI::Option* profile = nullptr;
  std::string profile_duration;
  bool uprobes = false;
  ConfigLoader load_config;
};

/// One explanation, in each form that may be asked for.
struct Explained {
  std::string text;
  std::string json;
  std::string page;
};

Result<void> show_explanation(const ExplainFlags& flags, const Explained& explained) {
  if (flags.html_file != "-") {
    auto written = write_result("-", flags.format == OutputFormat::json ? explained.json : explained.text);
    if (!written || flags.html_file.empty()) return written;
  }
  return write_result(flags.html_file, explained.page);
}

Result<void> show_answer(const ExplainFlags& flags, const output::TargetAnswer& answer, const std::string& json,
                         bool just_profiled) {
  const auto chart = output::worst_resource_chart(answer.target, answer.report.time);
  return show_explanation(
      flags, {output::explanation_view(answer.explanation, chart, paragraph_columns()), output::indent_json(json),
              output::target_page({answer.target, answer.report, just_profiled, /*saved=*/true})});
}

Result<void> show_node(const ExplainFlags& flags, const output::NodeAnswer& answer, const std::string& json) {
  const auto& node = answer.report.node_itself;
  const auto chart =
      output::worst_resource_chart({.verdicts = node.verdicts, .charts = node.charts}, answer.report.time);
  return show_explanation(flags, {output::explanation_view(answer.explanation, chart, paragraph_columns()),
                                  output::indent_json(json), output::node_page(answer.report, /*saved=*/true)});
}

Result<void> show_profile_alone(const ExplainFlags& flags, const Profile& profile) {
  const output::ProfileAnswer answer{profile, output::texts_of(output::profile_alone(profile))};
  return show_explanation(flags, {output::explanation_view(answer.explanation, "", paragraph_columns()),
                                  output::write_json(answer, output::kIndented), output::profile_page(profile)});
}

Result<std::string> ask_about_target(const ExplainFlags& flags, const std::string& target) {
  return http::ask_agent(flags.agent_url, "/api/v1/report?target=" + output::query_value(target));
}

Result<Profile> profile_on_request(const ExplainFlags& flags) {
  const auto bad_input = [](const Error& error) { return tl::unexpected(Error{error.message, EINVAL}); };
  const auto duration =
      flags.profile_duration.empty() ? kDefaultProfileDuration : parse_duration(flags.profile_duration);
  if (!duration) return bad_input({"--profile: " + duration.error().message});
  if (*duration < Seconds(1)) return bad_input({"--profile needs at least 1s"});
  auto config = flags.load_config();
  if (!config) return bad_input(config.error());
  auto catalogue = host::Catalogue::open(config->roots, config->subtree);
  if (!catalogue) return tl::unexpected(catalogue.error());
  if (!catalogue->hierarchy().real)
    return bad_input({"--profile needs this machine's cgroups, not a copy of their files"});
  const auto suspect = daemon::find_suspect(*catalogue, flags.target);
  if (!suspect) return bad_input(suspect.error());

  config->profiling.uprobes |= flags.uprobes;
  print_note(fmt::format("profiling {} for {}", suspect->name, format_duration(*duration)));
  return profile::profile_once(
             *suspect, *duration, config->profiling,
             {.procfs = config->roots.procfs, .cgroup_v1 = catalogue->hierarchy().v1, .log = print_note})
      .map_error([](const Error& error) { return Error{error.message}; });
}

Result<void> explain_with_profile(const ExplainFlags& flags) {
  const auto profile = profile_on_request(flags);
  if (!profile) return tl::unexpected(profile.error());
  // The profile took time to gather, so it is shown whatever became of the agent.
  auto answer = http::read_answer<output::TargetAnswer>(ask_about_target(flags, profile->target), "a report");
  if (!answer || answer->target.sample.identity.name != profile->target) {
    print_note("there is no verdict to show: " + (answer ? "the agent does not watch it" : answer.error().message));
    return show_profile_alone(flags, *profile);
  }
  answer->target.profile = std::make_shared<const Profile>(*profile);
  const output::Subject subject{.target = answer->target, .report = answer->report, .just_profiled = true};
  answer->explanation = output::texts_of(output::explain(subject).all());
  return show_answer(flags, *answer, output::write_json(*answer), subject.just_profiled);
}

Result<void> explain_target(ExplainFlags flags) {
  if (flags.target.empty() && !parse_duration(flags.profile_duration)) {
    std::swap(flags.target, flags.profile_duration);  // in `explain --profile cart`, the flag took the name
  }
  if (flags.target.empty()) return tl::unexpected(Error{"name a TARGET; `memscout top` lists them", EINVAL});
  const bool of_node = flags.target == kTheNode;
  if (flags.profile->count() > 0) {
    if (of_node) return tl::unexpected(Error{"--profile is for a target, and the node is not one", EINVAL});
    return explain_with_profile(flags);
  }
  const auto body = ask_about_target(flags, flags.target);
  if (of_node) {
    if (const auto node = http::read_answer<output::NodeAnswer>(body, "a report"))
      return show_node(flags, *node, *body);
  }
  const auto answer = http::read_answer<output::TargetAnswer>(body, "a report");
  if (!answer) return tl::unexpected(answer.error());
  return show_answer(flags, *answer, *body, /*just_profiled=*/false);
}

ExitCode run_explain(const ExplainFlags& flags) {
  const auto done = explain_target(flags);
  if (done) return ExitCode::done;
  return report_error(done.error(), done.error().code == EINVAL ? ExitCode::bad_input : ExitCode::failed);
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
  command
      .add_option("--html", flags->html_file, "Save the target's page, to attach to a bug report; - is standard output")
      ->type_name("FILE");
  add_output_option(command, flags->format);
  auto* profile =
      command.add_option("--profile", flags->profile_duration,
                         "Also find what holds its growth, watching for 30s unless given. Needs root, but no agent");
  flags->profile = profile->expected(0, 1)->type_name("[DURATION]");
  command.add_flag("--uprobes", flags->uprobes, "Also probe malloc and free, which slows the target down")
      ->needs(profile);
  flags->load_config = add_config_options(command, {"path.", "cgroup.", "profiling.uprobe_"});
  return {&command, [flags] { return run_explain(*flags); }};
}

}  // namespace memscout::cli
