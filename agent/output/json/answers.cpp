#include "agent/output/json/answers.h"

#include <utility>

#include "agent/output/words/explanation.h"
#include "agent/output/words/node_words.h"

namespace memscout::output {
namespace {

/// Of a target or the node. With `always`, the usual resources have a chart even if it is empty.
void describe_charts(Fields fields, auto& subject, bool always) {
  ByResource<Chart> charts;
  for (const auto resource : Resource::all()) {
    if ((always && resource->always_exported) || subject.charts.contains(resource))
      charts[resource] = subject.chart(resource);
  }
  fields.take_as(std::move(charts), [&](const ByResource<Chart>& read) {
    for (const auto& entry : read) subject.charts[entry.first] = [chart = entry.second] { return chart; };
  });
}

void describe_profiles(Fields& fields, TargetReport& target) {
  fields("profile", target.profile);
  if (!target.post_mortem) return;
  auto& last = target.post_mortem->profile;
  fields.member("post_mortem")("profile", last);
  // One profile in both places is told once, and that goes by the pointer.
  if (fields.reading() && last && target.profile && last->started == target.profile->started &&
      last->duration == target.profile->duration) {
    last = target.profile;
  }
}

Report without_targets(const Report& report) {
  return {.version = report.version,
          .node = report.node,
          .time = report.time,
          .speedup = report.speedup,
          .node_itself = report.node_itself};
}

void describe_occasion(Fields& fields, Report& report) {
  fields("node", report.node);
  fields("time", report.time);
  fields.unless_empty("version", report.version);
  fields.unless_empty("speedup", report.speedup);
}

}  // namespace

TargetAnswer answer_about(const TargetReport& target, const Report& report) {
  return {target, without_targets(report), texts_of(explain({target, report}).all())};
}

NodeAnswer answer_about_node(const Report& report) {
  return {without_targets(report), texts_of(explain_node(report).all())};
}

void describe(Fields& fields, Refusal& refusal) { fields("error", refusal.error); }

void describe(Fields& fields, TargetAnswer& answer) {
  describe(fields, answer.target);
  describe_occasion(fields, answer.report);
  fields.unless_empty("node_verdicts", answer.report.node_itself.verdicts);
  fields("explanation", answer.explanation);
  describe_charts(fields.member("chart"), answer.target, /*always=*/true);
  describe_profiles(fields, answer.target);
}

void describe(Fields& fields, NodeAnswer& answer) {
  describe(fields, answer.report.node_itself);
  describe_occasion(fields, answer.report);
  fields("explanation", answer.explanation);
  describe_charts(fields.member("chart"), answer.report.node_itself, /*always=*/false);
}

void describe(Fields& fields, ProfileAnswer& answer) {
  fields.derived("target", answer.profile.target);
  fields("explanation", answer.explanation);
  fields("profile", answer.profile);
}

}  // namespace memscout::output
