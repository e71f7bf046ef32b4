#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "agent/heaps/scheduler.h"
#include "agent/profile/budget.h"
#include "agent/profile/environment.h"
#include "agent/profile/stacks/tracer.h"

namespace memscout::profile {

namespace survivors {
class Breakpoints;
}

/// Whole sentences for the user: what was missing, and what would add it.
using Notes = std::set<std::string>;

inline heaps::RoundPace census_pace(const Environment& environment) {
  constexpr Seconds kShortest{20}, kLongest{300}, kShortestAtAnySpeedup{0.25};
  if (const auto within = environment.wanted_within) {
    constexpr int kLeastCensuses = 8;  // enough to tell growth, with some to lose
    constexpr Seconds kShortestOnRequest{2};
    return {std::min(kShortestOnRequest, *within / kLeastCensuses), *within / kLeastCensuses, /*is_awaited=*/true};
  }
  return {std::max(kShortest / environment.speedup, kShortestAtAnySpeedup),
          std::max(kLongest / environment.speedup, kShortestAtAnySpeedup)};
}

/// What all sessions share.
struct Workbench {
  Workbench(const ProfileSettings& profile_settings, Environment surroundings, std::stop_token stop_token)
      : settings(profile_settings),
        environment(std::move(surroundings)),
        stop(std::move(stop_token)),
        tracer(environment.cgroup_v1, settings.slowdown),
        scheduler(environment.scheduler ? environment.scheduler
                                        : std::make_shared<heaps::Scheduler>(settings.census_cpu)) {}

  ProfileSettings settings;
  Environment environment;
  std::stop_token stop;
  Allowance memory{kSessionsBudget};
  ModuleCache modules{memory};
  Tracer tracer;
  std::shared_ptr<heaps::Scheduler> scheduler;
  std::weak_ptr<survivors::Breakpoints> breakpoints;  ///< Loaded while some session uses them.
  std::uint64_t events_per_second = 0;                ///< The most for each stream of each session.
};

}  // namespace memscout::profile
