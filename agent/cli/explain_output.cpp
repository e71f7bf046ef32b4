#include "agent/cli/explain_output.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "agent/analysis/verdict/cause.h"
#include "agent/cli/user_output.h"
#include "agent/http/agent_client.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/json/answers.h"
#include "agent/output/terminal/explanation_view.h"
#include "agent/output/words/node_words.h"
#include "agent/output/words/profile_words.h"

namespace memscout::cli {
namespace {

/// One explanation, in each form that may be asked for.
struct Explained {
  std::string text;
  std::string json;
  std::string page;
};

Result<void> show_explanation(const ExplainOutput& flags, const Explained& explained) {
  if (flags.html_file != "-") {
    auto written = write_result("-", flags.format == OutputFormat::json ? explained.json : explained.text);
    if (!written || flags.html_file.empty()) return written;
  }
  return write_result(flags.html_file, explained.page);
}

std::string terminal_text(const ExplainOutput& flags, const output::Explanation& explanation,
                          const std::string& chart) {
  return output::explanation_view(output::texts_of(flags.verbose ? explanation.all() : explanation.in_brief()), chart,
                                  paragraph_columns());
}

Result<void> show_answer(const ExplainOutput& flags, const output::TargetAnswer& answer, const std::string& json,
                         bool just_profiled) {
  const auto chart = output::worst_resource_chart(answer.target, answer.report.time);
  const auto explanation = output::explain({answer.target, answer.report, just_profiled});
  return show_explanation(flags, {terminal_text(flags, explanation, chart), output::indent_json(json),
                                  output::target_page({answer.target, answer.report, just_profiled, /*saved=*/true})});
}

Result<void> show_node(const ExplainOutput& flags, const output::NodeAnswer& answer, const std::string& json) {
  const auto& node = answer.report.node_itself;
  const auto chart =
      output::worst_resource_chart({.verdicts = node.verdicts, .charts = node.charts}, answer.report.time);
  return show_explanation(flags, {terminal_text(flags, output::explain_node(answer.report), chart),
                                  output::indent_json(json), output::node_page(answer.report, /*saved=*/true)});
}

Result<void> show_profile_alone(const ExplainOutput& flags, const Profile& profile) {
  const auto explanation = output::profile_alone(profile);
  const output::ProfileAnswer answer{profile, output::texts_of(explanation.all())};
  return show_explanation(flags, {terminal_text(flags, explanation, ""), output::write_json(answer, output::kIndented),
                                  output::profile_page(profile)});
}

}  // namespace

void add_explain_output_options(CLI::App& command, ExplainOutput& flags) {
  command
      .add_option("--html", flags.html_file, "Save the target's page, to attach to a bug report; - is standard output")
      ->type_name("FILE");
  command.add_flag("-v,--verbose", flags.verbose, "Also give the evidence, and the reasons for doubting some of it");
  add_output_option(command, flags.format);
}

std::string report_route(const std::string& target) { return "/api/v1/report?target=" + output::query_value(target); }

Result<void> show_report(const ExplainOutput& flags, const std::string& target, const Result<std::string>& body) {
  if (target == kTheNode) {
    if (const auto node = http::read_answer<output::NodeAnswer>(body, "a report"))
      return show_node(flags, *node, *body);
  }
  const auto answer = http::read_answer<output::TargetAnswer>(body, "a report");
  if (!answer) return tl::unexpected(answer.error());
  return show_answer(flags, *answer, *body, /*just_profiled=*/false);
}

Result<void> show_profile(const ExplainOutput& flags, const Profile& profile, const Result<std::string>& body) {
  // The profile took time to gather, so it is shown whatever became of the agent.
  auto answer = http::read_answer<output::TargetAnswer>(body, "a report");
  if (!answer || answer->target.sample.identity.name != profile.target) {
    print_note("there is no verdict to show: " + (answer ? "the agent does not watch it" : answer.error().message));
    return show_profile_alone(flags, profile);
  }
  auto& target = answer->target;
  target.profile = std::make_shared<const Profile>(profile);
  if (auto cause = analysis::cause_in(profile, target.verdicts, answer->report.time)) target.cause = std::move(*cause);
  const output::Subject subject{.target = target, .report = answer->report, .just_profiled = true};
  answer->explanation = output::texts_of(output::explain(subject).all());
  return show_answer(flags, *answer, output::write_json(*answer), subject.just_profiled);
}

}  // namespace memscout::cli
