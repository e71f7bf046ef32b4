#include "agent/analysis/leak/curve/step_search.h"

#include <algorithm>
#include <span>
#include <vector>

namespace memscout::analysis {
namespace {

using history::Bucket;

struct Tread {
  Time begin{};
  Time end{};
  double first_level = 0;
  double last_level = 0;
};

/// `kept` is the lasting floor of each bucket.
std::vector<Tread> treads_in(std::span<const Bucket> buckets, std::span<const double> kept, Time now) {
  const double most_rise = rule::kRiseInTread * (kept.back() - kept.front());
  const Seconds shortest = std::max(rule::kShortestTreadPart * (now - buckets.front().begin), rule::kShortestTread);
  std::vector<Tread> treads;
  for (std::size_t first = 0, next = 0; first < kept.size(); first = next) {
    while (next < kept.size() && kept[next] - kept[first] <= most_rise) ++next;
    const bool is_last = next == kept.size();
    const Tread tread{buckets[first].begin, is_last ? now : buckets[next].begin, kept[first], kept[next - 1]};
    if (tread.end - tread.begin < (is_last ? rule::kShortestLastTread : shortest)) continue;
    // A tread that drifts a little is cut in two, with no step between.
    if (!treads.empty() && tread.first_level - treads.back().last_level <= most_rise) {
      treads.back().end = tread.end;
      treads.back().last_level = tread.last_level;
    } else {
      treads.push_back(tread);
    }
  }
  return treads;
}

/// Whether the series itself lies on its treads. The lasting floor under a wave is level too, from trough to trough.
bool rests_on(const Tread& tread, const history::History& history, double step) {
  const auto buckets = history.between(tread.begin, tread.end);
  // Any bucket is level by itself, and the older ones are long.
  if (buckets.size() < rule::kFewestBucketsInTread) return false;
  const auto is_near = [&](const Bucket& bucket) { return bucket.floor - tread.last_level <= rule::kFlatTread * step; };
  return 2 * std::ranges::count_if(buckets, is_near) > std::ssize(buckets);
}

std::optional<LeakFinding> judge_treads(const SeriesView& series, std::span<const Tread> treads) {
  if (treads.size() <= rule::kStepsToSuspect || treads.back().end < series.now) return {};
  const auto steps = static_cast<double>(treads.size() - 1);
  const auto& last = treads.back();
  const auto& before_last = treads[treads.size() - 2];
  const double rise = last.last_level - treads.front().first_level;
  double stepped = 0;
  double largest = 0;
  double smallest = rise;
  Seconds longest{};
  for (std::size_t i = 1; i < treads.size(); ++i) {
    const double step = treads[i].first_level - treads[i - 1].last_level;
    stepped += step;
    largest = std::max(largest, step);
    smallest = std::min(smallest, step);
    if (i > 1) longest = std::max(longest, treads[i].begin - treads[i - 1].begin);
  }
  if (stepped < rule::kRiseInSteps * rise || largest > stepped / 2) return {};

  const double last_step = last.first_level - before_last.last_level;
  const Seconds period = (last.begin - treads[1].begin) / (steps - 1);
  const Seconds earlier_period = (before_last.begin - treads[1].begin) / (steps - 2);
  const Seconds latest_wait = std::max(last.begin - before_last.begin, series.now - last.begin);
  if (last_step < rule::kUnshrunkStep * (stepped - last_step) / (steps - 1)) return {};
  if (latest_wait > rule::kUnstretchedTread * earlier_period) return {};
  const auto is_rested_on = [&](const Tread& tread) { return rests_on(tread, series.history, stepped / steps); };
  if (!std::ranges::all_of(treads, is_rested_on)) return {};

  const double rate = rise / steps / period.count();
  const Time begin = std::max(treads.front().begin, treads[1].begin - period);
  const Window window(series, series.now - begin);
  const double needed = window.rise_needed(treads.front().first_level, rate, rule::kClearerThanLoad);
  if (rise < rule::kSuspectPart * needed || last.last_level < series.thresholds.expected_level) return {};
  if (!window.is_news(last.last_level - rule::kNewPart * rise)) return {};

  const auto lately = *history::merged(series.history.between(before_last.begin));
  const auto steps_to_leak =
      largest <= rule::kLikeSteps * smallest ? rule::kStepsToSuspect + 1 : rule::kUnlikeStepsToLeak;
  const bool is_warm = series.now - series.past.started >= series.thresholds.warm_up;
  const bool is_leak =
      treads.size() > steps_to_leak && rise >= needed && is_warm && series.now - begin >= rule::kShortestLeak;
  return LeakFinding{.state = is_leak ? State::leaking : State::suspect,
                     .trend = {.begin = begin,
                               .end = series.now,
                               .base = treads.front().first_level,
                               .level = last.last_level,
                               .rate = rate,
                               .low = rise / steps / longest.count(),
                               .high = std::max(rate, largest / period.count()),
                               .band = stepped / steps,
                               .crest = lately.peak},
                     .longest_tread = longest};
}

}  // namespace

std::optional<LeakFinding> search_for_steps(const SeriesView& series) {
  const auto life = series.history.between(series.past.started + rule::kStartingRush * series.thresholds.warm_up);
  if (life.empty() || life.back().floor - history::merged(life)->floor < series.thresholds.least_growth) return {};
  std::vector<double> kept(life.size(), life.back().floor);
  for (auto i = kept.size() - 1; i-- > 0;) kept[i] = std::min<double>(kept[i + 1], life[i].floor);

  std::optional<LeakFinding> best;
  const Seconds shortest = rule::kShortestTread * rule::kStepsToSuspect;
  for (Seconds length = series.now - life.front().begin; length >= shortest; length /= rule::kLengthStep) {
    const auto count = std::min(life.size(), series.history.between(series.now - length).size());
    const auto levels = std::span<const double>(kept).last(count);
    if (levels.empty() || levels.back() - levels.front() < series.thresholds.least_growth) break;
    const auto finding = judge_treads(series, treads_in(life.last(count), levels, series.now));
    if (finding && (!best || finding->state > best->state)) best = finding;
  }
  return best;
}

}  // namespace memscout::analysis
