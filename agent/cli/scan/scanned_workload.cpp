#include "agent/cli/scan/scanned_workload.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "agent/analysis/findings/headroom.h"
#include "agent/analysis/findings/spikes.h"
#include "agent/analysis/leak/constants.h"

namespace memscout::cli {
namespace {

/// The peaks of one daily cycle say what a level workload needs.
constexpr Seconds kPeaksCountFor = std::chrono::hours(25);

/// Whether its last readings, and as much growth again as between them, come to its limit.
bool ended_at_its_limit(const series::Life& life) {
  constexpr std::size_t kLastReadings = 3;
  if (!life.limit) return false;
  const auto last = life.points | std::views::reverse | std::views::take(kLastReadings);
  const auto [low, high] = std::ranges::minmax(last, {}, &series::Point::bytes);
  const double rise = high.seconds > low.seconds ? high.bytes - low.bytes : 0;
  const double unseen = std::min(rise, analysis::rule::kMostUnseenGrowth * static_cast<double>(*life.limit));
  return analysis::leaves_no_headroom(static_cast<Bytes>(high.bytes + unseen), *life.limit);
}

std::optional<Finding> find_no_headroom(const series::Life& life, const Verdict& verdict) {
  if (!life.limit || verdict.state != State::stable) return std::nullopt;
  const double since = std::max(verdict.since.time_since_epoch().count(), life.end() - kPeaksCountFor.count());
  std::optional<WallTime> first;
  Bytes peak = 0;
  for (const auto& [seconds, bytes] : life.points) {
    if (seconds < since || !analysis::leaves_no_headroom(static_cast<Bytes>(bytes), *life.limit)) continue;
    if (!first) first = WallTime(Seconds(seconds));
    peak = std::max(peak, static_cast<Bytes>(bytes));
  }
  if (!first) return std::nullopt;
  return Finding{NoHeadroom{peak, *life.limit, analysis::limit_with_headroom(peak)}, *first};
}

std::optional<Finding> find_spikes(const ScannedWorkload& judged) {
  constexpr std::size_t kStretchesOfFloor = 240;
  const TargetReport report{
      .sample = {.limit = judged.series.limit},
      .verdicts = {{Resource::memory, judged.outcome.verdict}},
      .charts = {{Resource::memory, [&judged] { return chart_of(judged.series, kStretchesOfFloor); }}}};
  const auto figures = analysis::SpikesRule().look(report, {});
  return figures ? std::optional(Finding{std::get<Spikes>(*figures), judged.outcome.verdict.since}) : std::nullopt;
}

/// The part of its limit that its peaks take, if that is a finding. Spikes go past the limit.
double share_without_headroom(const ScannedWorkload& workload) {
  if (!workload.finding) return 0;
  const auto* tight = std::get_if<NoHeadroom>(&workload.finding->figures);
  return tight == nullptr ? std::numeric_limits<double>::infinity()
                          : static_cast<double>(tight->peak) / static_cast<double>(tight->limit);
}

}  // namespace

ScannedWorkload judge_replica(const series::Replica& replica, const LeakSettings& settings) {
  ScannedWorkload judged;
  Replayer replayer(settings);
  const series::Life* before = nullptr;
  for (const auto& life : replica) {
    const bool same_pod = before != nullptr && before->pod == life.pod;
    ++(same_pod ? judged.restarts : judged.pods);
    if (before != nullptr) {
      // A level pod that is replaced while near its limit was only rolled out.
      const bool killed = ended_at_its_limit(*before) && (same_pod || replayer.state() != State::stable);
      replayer.restart(before->end(), killed);
    }
    replayer.play(life.points, life.limit);
    std::ranges::copy(life.points, std::back_inserter(judged.series.points));
    before = &life;
  }
  const auto& latest = replica.back();
  judged.series.limit = latest.limit;
  judged.outcome = replayer.outcome();
  judged.extent = extent_of(judged.series);
  judged.pod = latest.pod;
  judged.metric = latest.metric;
  judged.finding = find_spikes(judged);
  if (!judged.finding) judged.finding = find_no_headroom(latest, judged.outcome.verdict);
  return judged;
}

void add_replica(ScannedWorkload& workload, ScannedWorkload replica) {
  const Seconds later{replica.extent.last.seconds - workload.extent.last.seconds};
  if (later > kLongestSilence) {
    workload = std::move(replica);
  } else if (later >= -kLongestSilence) {
    if (ranks_before(replica, workload)) std::swap(workload, replica);
    workload.replicas += replica.replicas;
    if (replica.outcome.verdict.state == workload.outcome.verdict.state &&
        replica.finding.has_value() == workload.finding.has_value()) {
      workload.replicas_alike += replica.replicas_alike;
    }
  }
}

bool ranks_before(const ScannedWorkload& one, const ScannedWorkload& other) {
  const auto rank = [](const ScannedWorkload& workload) {
    const auto& verdict = workload.outcome.verdict;
    return std::tuple(workload.running, std::max(verdict.state, State::stable),
                      verdict.state >= State::suspect ? 0 : share_without_headroom(workload), gravity_of(verdict));
  };
  return rank(one) > rank(other);
}

}  // namespace memscout::cli
