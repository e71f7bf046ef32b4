#include "agent/output/json/answers.h"

#include <utility>

#include "agent/output/words/explanation.h"

namespace memscout::output {
namespace {

void describe_charts(Fields fields, TargetReport& target) {
  ByResource<Chart> charts;
  for (const auto resource : Resource::all()) {
    if (resource->always_exported || target.charts.contains(resource)) charts[resource] = target.chart(resource);
  }
  fields.take_as(std::move(charts), [&](const ByResource<Chart>& read) {
    for (const auto& entry : read) target.charts[entry.first] = [chart = entry.second] { return chart; };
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

}  // namespace

TargetAnswer answer_about(const TargetReport& target, const Report& report) {
  return {target,
          {.version = report.version, .node = report.node, .time = report.time, .speedup = report.speedup},
          texts_of(explain({target, report}).all())};
}

void describe(Fields& fields, Refusal& refusal) { fields("error", refusal.error); }

void describe(Fields& fields, TargetAnswer& answer) {
  describe(fields, answer.target);
  fields("node", answer.report.node);
  fields("time", answer.report.time);
  fields.unless_empty("version", answer.report.version);
  fields.unless_empty("speedup", answer.report.speedup);
  fields("explanation", answer.explanation);
  describe_charts(fields.member("chart"), answer.target);
  describe_profiles(fields, answer.target);
}

void describe(Fields& fields, ProfileAnswer& answer) {
  fields.derived("target", answer.profile.target);
  fields("explanation", answer.explanation);
  fields("profile", answer.profile);
}

}  // namespace memscout::output
