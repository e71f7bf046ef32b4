#include "agent/output/html/parts/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/html/page_frame.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/memory_words.h"
#include "agent/output/words/times.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

std::string time_ago(WallTime then, const Report& report) {
  return format_duration(std::max(report.time - then, Seconds(0))) + " ago";
}

std::string_view shape_in_brief(const Verdict& verdict) {
  const bool suspected = verdict.state >= State::suspect;
  switch (verdict.shape) {
    case Shape::unknown:
      return "";
    case Shape::flat:
      return suspected ? "level for now" : "level";
    case Shape::steady:
      return suspected ? "grows evenly" : "grows slowly";
    case Shape::staircase:
      return "grows in steps";
    case Shape::sawtooth:
      return suspected ? "rises and falls, ever higher" : "rises and falls";
    case Shape::crash_loop:
      return "grows until it dies, again and again";
    case Shape::warm_up:
      return suspected ? "may be warming up" : "warming up";
    case Shape::plateau:
      return "grew, then stopped";
    case Shape::cache:
      return "only its page cache grows";
    case Shape::cyclic:
      return "rises and falls back";
    case Shape::fixed:
      return "its leak is fixed";
    case Shape::heap_filling:
      return "its heap is filling up to its maximum";
    case Shape::filling:
      return "filling up to a known ceiling";
  }
  return "";
}

/// The title keeps the name that alerts and JSON use.
std::string reason_in_words(std::string_view prefix, std::string_view name) {
  std::string words(name);
  std::ranges::replace(words, '_', ' ');
  return fmt::format(R"(<span title="{}">{}{}</span>)", name, prefix, words);
}

std::string figure(std::string_view label, std::string_view value, std::string_view detail_html) {
  return fmt::format("<div><dt>{}</dt><dd><b>{}</b> {}</dd></div>", label, escape_markup(value), detail_html);
}

}  // namespace

bool died_lately(const TargetReport& target, const Report& report) {
  constexpr Seconds kLately = std::chrono::hours(1);
  const auto& death = target.post_mortem;
  return death && (death->oom_killed || death->ran_out) && report.time - death->kill.time < kLately;
}

std::string status_badges(const TargetReport& target, const Report& report) {
  const bool lately = died_lately(target, report);
  const bool troubled = lately || !target.findings.empty() || !target.numa.reasons().empty();
  const bool stable = !target.verdicts.empty() && worst_verdict(target.verdicts).second->state == State::stable;
  auto html = stable && troubled ? R"(<span class="badge">stable</span>)" : state_badge(target);
  if (lately) {
    html += fmt::format(R"( <span class="badge leaking">{} {}</span>)",
                        target.post_mortem->oom_killed ? "OOM-killed" : "died",
                        time_ago(target.post_mortem->kill.time, report));
  }
  return html;
}

std::string status_reasons(const TargetReport& target) {
  std::vector<std::string> reasons;
  for (const auto& [resource, verdict] : verdicts_worst_first(target.verdicts)) {
    const auto shape = shape_in_brief(*verdict);
    const bool suspected = verdict->state >= State::suspect;
    if (resource == Resource::memory && !shape.empty() && (suspected || reasons.empty())) {
      reasons.emplace_back(reasons.empty() ? std::string(shape) : fmt::format("memory: {}", shape));
    } else if (suspected) {
      reasons.push_back(fmt::format("{}{}{}", name_of(resource), shape.empty() ? "" : ": ", shape));
    }
  }
  for (const auto& finding : target.findings) reasons.push_back(reason_in_words("", name_of(finding.reason())));
  if (target.post_mortem && target.post_mortem->ran_out) reasons.emplace_back("died of a leak");
  if (target.gone && !target.verdicts.empty()) reasons.emplace_back("not running");
  for (const auto reason : target.numa.reasons()) reasons.push_back(reason_in_words("NUMA: ", name_of(reason)));
  return fmt::to_string(fmt::join(reasons, "; "));
}

std::string oom_kills_summary(const TargetReport& target, const Report& report) {
  const auto& death = target.post_mortem;
  const auto last = death ? death->time_of_last_oom_kill() : std::nullopt;
  if (!last) return "";
  std::string moments;
  for (const auto time : death->oom_kill_times.empty() ? std::vector{*last} : death->oom_kill_times) {
    moments += format_moment(time.time_since_epoch().count()) + "\n";
  }
  return fmt::format(R"(<span title="{}"><b>{}</b> <span class="faint">{}{}</span></span>)", moments, death->kills,
                     death->kills > 1 ? "last " : "", time_ago(*last, report));
}

std::string key_figures(const TargetReport& target, const Report& report) {
  std::string html;
  if (!target.verdicts.empty() && target.running()) {
    const auto [resource, verdict] = worst_verdict(target.verdicts);
    if (const auto& end = verdict->exhaustion) {
      html += figure("Time left", format_time_left(end->left), "until " + escape_markup(bound_words(end->bound)));
    }
    if (const auto& growth = verdict->growth) {
      html += figure("Growth", "+" + format_rate(resource, growth->per_second),
                     fmt::format("of {}, for {}", name_of(resource), format_duration(growth->observed)));
    }
  }
  if (const auto& sample = target.sample; sample.memory && target.running()) {
    html += figure("Held", format_bytes(sample.memory->held()),
                   sample.limit ? "of " + format_bytes(*sample.limit) : "with no limit of its own");
  }
  if (const auto kills = oom_kills_summary(target, report); !kills.empty()) {
    html += fmt::format("<div><dt>OOM kills</dt><dd>{}</dd></div>", kills);
  }
  return html.empty() ? "" : fmt::format(R"(<dl class="figures">{}</dl>)", html);
}

}  // namespace memscout::output
