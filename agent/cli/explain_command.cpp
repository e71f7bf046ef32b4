#include "agent/cli/explain_command.h"

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "agent/cli/agent_client.h"
#include "agent/cli/user_output.h"
#include "agent/output/pages.h"
#include "agent/output/terminal_chart.h"
#include "agent/output/verdict_words.h"
#include "memscout/text.h"

namespace memscout::cli {
namespace {

struct ExplainFlags {
  std::string target;
  std::string agent_url;
  std::string html_file;
  OutputFormat format = OutputFormat::text;
};

/// The body of the agent's answer. The error's code is EINVAL where the user named no target, or no address.
Result<std::string> ask_about_target(const std::string& url, const std::string& route, const std::string& target) {
  auto answer = ask_agent(url, route + "?target=" + query_value(target));
  if (!answer) return tl::unexpected(answer.error());
  if (answer->status == 200) return std::move(answer->body);
  const bool no_such_target = answer->status == 400 || answer->status == 404 || answer->status == 409;
  return tl::unexpected(Error{answer->error().message, no_such_target ? EINVAL : 0});
}

/// The chart of what the first paragraph speaks of: the resource in the worst state.
std::string chart_of_report(const nlohmann::json& report) {
  auto resource = Resource::memory;
  auto worst = State::stable;
  for (const auto candidate : {Resource::memory, Resource::threads, Resource::processes}) {
    const auto state =
        report.value(nlohmann::json::json_pointer(fmt::format("/verdicts/{}/state", name_of(candidate))), "");
    for (const auto bad : {State::suspect, State::leaking}) {
      if (state == name_of(bad) && bad > worst) std::tie(resource, worst) = std::pair(candidate, bad);
    }
  }
  Chart chart;
  const nlohmann::json::json_pointer points(fmt::format("/chart/{}", name_of(resource)));
  for (const auto& point : report.value(points, nlohmann::json::array())) {
    chart.push_back({Time(Seconds(point.at(0).get<double>())), point.at(1), point.at(2)});
  }
  return output::terminal_chart(chart, resource);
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

Result<void> explain_target(const ExplainFlags& flags) {
  const auto body = ask_about_target(flags.agent_url, "/api/v1/report", flags.target);
  if (!body) return tl::unexpected(body.error());
  const auto report = nlohmann::json::parse(*body);
  const auto text = report_as_text(report);
  if (flags.html_file != "-") {
    if (auto written = write_result("-", flags.format == OutputFormat::json ? report.dump(2) + "\n" : text); !written)
      return written;
  }
  if (flags.html_file.empty()) return {};
  return ask_about_target(flags.agent_url, "/", report.at("target")).and_then([&flags](std::string page) {
    return write_result(flags.html_file, output::page_to_save(std::move(page), nullptr));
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
      ->required()
      ->type_name("");
  add_agent_option(command, flags->agent_url);
  command
      .add_option("--html", flags->html_file, "Save the target's page, to attach to a bug report; - is standard output")
      ->type_name("FILE");
  add_output_option(command, flags->format);
  return {&command, [flags] { return run_explain(*flags); }};
}

}  // namespace memscout::cli
