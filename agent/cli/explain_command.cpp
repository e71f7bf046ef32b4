#include "agent/cli/explain_command.h"

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "agent/base/quantity.h"
#include "agent/base/text.h"
#include "agent/cli/config_flags.h"
#include "agent/cli/user_output.h"
#include "agent/daemon/suspects.h"
#include "agent/http/client.h"
#include "agent/output/html/pages.h"
#include "agent/output/json/profile_json.h"
#include "agent/output/terminal/terminal_chart.h"
#include "agent/output/words/explanation.h"
#include "agent/output/words/verdict_words.h"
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

/// The body of the agent's answer. The error's code is EINVAL where the user named no target, or no address.
Result<std::string> ask_about_target(const std::string& url, const std::string& route, const std::string& target) {
  auto answer = http::ask_agent(url, route + "?target=" + http::query_value(target));
  if (!answer) return tl::unexpected(answer.error());
  if (answer->status == 200) return std::move(answer->body);
  const bool no_such_target = answer->status == 400 || answer->status == 404 || answer->status == 409;
  return tl::unexpected(Error{answer->error().message, no_such_target ? EINVAL : 0});
}

/// The chart of what the first paragraph speaks of: the resource in the worst state.
std::string chart_of_report(const nlohmann::json& report) {
  const auto resource = Resource::named(report.value("resource", "")).value_or(Resource::memory);
  Chart chart;
  const nlohmann::json::json_pointer points(fmt::format("/chart/{}", name_of(resource)));
  for (const auto& point : report.value(points, nlohmann::json::array())) {
    chart.push_back({WallTime(Seconds(point.at(0).get<double>())), point.at(1), point.at(2)});
  }
  if (chart.size() < 2) return "";
  // The chart of a target that has ended stops short of the present.
  const auto age = WallTime(Seconds(report.value("time", 0.0))) - chart.back().time;
  const bool current = age < std::max<Seconds>(std::chrono::seconds(10), (chart.back().time - chart.front().time) / 30);
  return output::terminal_chart(chart, resource, current ? "now" : format_duration(age) + " ago");
}

std::string report_as_text(const nlohmann::json& report) {
  auto chart = chart_of_report(report);
  std::string text;
  for (const auto& paragraph : report.at("explanation")) {
    text += (text.empty() ? "" : "\n") +
            output::wrap_paragraph(printable(paragraph.get<std::string>()), paragraph_columns());
    if (!chart.empty()) text += "\n" + std::exchange(chart, {});
  }
  return text;
}

Result<void> show_explanation(const ExplainFlags& flags, const nlohmann::json& report, bool from_agent,
                              const Profile* profile) {
  const auto text = flags.format == OutputFormat::json ? report.dump(2) + "\n" : report_as_text(report);
  if (flags.html_file != "-") {
    if (auto written = write_result("-", text); !written || flags.html_file.empty()) return written;
  }
  auto page = from_agent ? ask_about_target(flags.agent_url, "/", report.at("target")) : std::string();
  if (!page) return tl::unexpected(page.error());
  return write_result(flags.html_file, output::page_to_save(std::move(*page), profile));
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
  const auto body = ask_about_target(flags.agent_url, "/api/v1/report", profile->target);
  auto report = nlohmann::json::parse(body.value_or(""), nullptr, false);
  const bool from_agent = report.contains("explanation") && report["target"] == profile->target;
  if (!from_agent) {
    print_note("there is no verdict to show: " + (body ? "the agent does not watch it" : body.error().message));
    report = {{"target", profile->target}, {"explanation", nlohmann::json::array()}};
  }
  for (auto& paragraph : report["explanation"]) paragraph = output::without_advice_to_profile(paragraph);
  auto paragraphs = output::explain_profile(*profile);
  if (from_agent && !paragraphs.empty()) paragraphs.front().insert(0, "Profiled just now: ");
  for (auto& paragraph : paragraphs) report["explanation"].push_back(std::move(paragraph));
  report["profile"] = output::profile_json(*profile);
  return show_explanation(flags, report, from_agent, &*profile);
}

Result<void> explain_target(ExplainFlags flags) {
  if (flags.target.empty() && !parse_duration(flags.profile_duration)) {
    std::swap(flags.target, flags.profile_duration);  // in `explain --profile cart`, the flag took the name
  }
  if (flags.target.empty()) return tl::unexpected(Error{"name a TARGET; `memscout top` lists them", EINVAL});
  if (flags.profile->count() > 0) return explain_with_profile(flags);
  return ask_about_target(flags.agent_url, "/api/v1/report", flags.target).and_then([&flags](const std::string& body) {
    return show_explanation(flags, nlohmann::json::parse(body), true, nullptr);
  });
}

ExitCode run_explain(const ExplainFlags& flags) {
  try {
    const auto done = explain_target(flags);
    if (done) return ExitCode::done;
    return report_error(done.error(), done.error().code == EINVAL ? ExitCode::bad_input : ExitCode::failed);
  } catch (const nlohmann::json::exception&) {
    return report_error({fmt::format("the answer from {} is not a report; is it a memscout agent?", flags.agent_url)},
                        ExitCode::failed);
  }
}

}  // namespace

Command add_explain_command(CLI::App& app) {
  auto flags = std::make_shared<ExplainFlags>();
  auto& command = *app.add_subcommand("explain", "Say in plain words what is known of one target, and what to do next");
  command.add_option("TARGET", flags->target, "Its name, workload or cgroup, or a part of its name that no other has")
      ->type_name("");
  add_agent_option(command, flags->agent_url);
  command
      .add_option("--html", flags->html_file, "Save the target's page, to attach to a bug report; - is standard output")
      ->type_name("FILE");
  add_output_option(command, flags->format);
  auto* profile = command.add_option(
      "--profile", flags->profile_duration,
      "Also find the code that holds its growth, watching for 30s unless given. Needs root, but no agent");
  flags->profile = profile->expected(0, 1)->type_name("[DURATION]");
  command.add_flag("--uprobes", flags->uprobes, "Also probe malloc and free, which slows the target down")
      ->needs(profile);
  flags->load_config = add_config_options(command, {"path.", "cgroup.", "profiling.uprobe_"});
  return {&command, [flags] { return run_explain(*flags); }};
}

}  // namespace memscout::cli
