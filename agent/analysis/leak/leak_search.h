#pragma once

#include <optional>

#include "agent/analysis/leak/floor_trend.h"

namespace memscout::analysis {

/// LeakSettings as they apply to one resource.
struct LeakThresholds {
  double least_growth = 0;  ///< Bytes or tasks.
  double least_ratio = 0;
  Seconds warm_up{};
  std::uint32_t crash_loop_kills = 0;
  double runaway_per_second = 0;  ///< Growth so fast that it is not waited out.
};

LeakThresholds thresholds_for(Resource resource, const LeakSettings& settings);

/// What is known of a series besides its samples.
struct SeriesPast {
  Time started{};                      ///< The first sample of the present instance.
  Time relevant_since{};               ///< Levels held from then on are no news.
  double usual_level = 0;              ///< Nor is this one, where an earlier instance came to rest.
  double cleared_level = 0;            ///< Where the last alarm was cleared: another needs new growth.
  std::optional<double> earlier_rate;  ///< Of a leak that a restart cut off, and that may come back.
};

struct LeakFinding {
  State state = State::suspect;
  FloorTrend trend;
};

/// Windows come in octaves: each has four lengths, and the next starts at twice the shortest of them.
inline constexpr int kWindowOctaves = 15;

/// Growth this many times faster than before is taken to have a new cause.
inline constexpr double kQuickening = 3;

/// What a search looks at.
struct SearchScope {
  Time now{};
  int octaves = kWindowOctaves;  ///< Only this many of the shortest.
  Seconds known_length{};  ///< Growth that is known already: shorter windows matter only if they show it quickening.
  double known_rate = 0;
  std::optional<double> room;  ///< What is left until the nearest bound, where one is known.
};

/// The rise, as a part of the level it starts from, that makes a leak of a window of this length.
double ratio_needed(Seconds length, bool week_seen, const LeakThresholds& thresholds);

/// The longest window that shows a leak, or else the longest that shows what may become one.
std::optional<LeakFinding> search_for_leak(const history::History& history, const SeriesPast& past,
                                           const LeakThresholds& thresholds, const SearchScope& scope);

}  // namespace memscout::analysis
