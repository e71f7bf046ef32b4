#include "agent/output/html/parts/target_charts.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/html/svg_chart.h"
#include "agent/output/words/memory_words.h"

namespace memscout::output {
namespace {

void add_ceiling(Plot& plot, const TargetReport& target) {
  const auto& sample = target.sample;
  const auto set_limit = [&plot](Bound bound, Bytes limit) {
    plot.ceiling = static_cast<double>(limit);
    plot.ceiling_label = fmt::format("{} of {}", bound_words(bound), format_bytes(limit));
  };
  const bool of_memory = plot.resource == Resource::memory;
  if (const auto* room = exhausted_room(sample, plot.verdict)) {
    const double level =
        of_memory && sample.memory ? static_cast<double>(sample.memory->held()) : plot.chart.back().peak;
    plot.ceiling = level + static_cast<double>(room->left);
    plot.ceiling_label = bound_words(room->bound);
  } else if (of_memory && sample.limit) {
    set_limit(Bound::container, *sample.limit);
  } else if (const auto& death = target.post_mortem; of_memory && !target.running() && death && death->kill.limit) {
    set_limit(death->kill.bound.value_or(Bound::container), *death->kill.limit);
  }
}

void add_deaths(Plot& plot, const PostMortem& death) {
  plot.kills = death.oom_kill_times;
  if (const auto last = death.time_of_last_oom_kill(); last && plot.kills.empty()) plot.kills = {*last};
  if (!death.oom_killed) plot.end = death.kill.time;
}

std::string resource_chart(const TargetReport& target, Resource resource, const Verdict& verdict) {
  Plot plot{.title = fmt::format("{} over time", resource->title),
            .resource = resource,
            .chart = target.chart(resource),
            .transitions = {{verdict.since, verdict.state}},
            .verdict = verdict};
  if (plot.chart.size() < 2) return "";
  if (!target.running()) plot.verdict.growth.reset();  // there is nothing to forecast
  if (verdict.exhaustion && std::ranges::count(resource->bounds, verdict.exhaustion->bound) == 0) {
    plot.verdict.exhaustion.reset();  // it is of what comes with this resource, in another unit
  }
  add_ceiling(plot, target);
  if (target.post_mortem) add_deaths(plot, *target.post_mortem);
  return fmt::format("<h3>{}</h3>{}\n", resource->title, chart_element(plot));
}

}  // namespace

std::string target_charts(const TargetReport& target) {
  const auto& verdicts =
      target.gone && target.verdicts.empty() && target.post_mortem ? target.post_mortem->verdicts : target.verdicts;
  if (verdicts.empty()) return resource_chart(target, Resource::memory, {});
  std::string html;
  for (const auto& [resource, verdict] : verdicts_worst_first(verdicts)) {
    if (resource == Resource::memory || verdict->state >= State::suspect || verdict->shape == Shape::plateau) {
      html += resource_chart(target, resource, *verdict);
    }
  }
  return html;
}

}  // namespace memscout::output
