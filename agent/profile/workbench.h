#pragma once

#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "agent/heaps/censuses/census_taker.h"
#include "agent/profile/budget.h"
#include "agent/profile/environment.h"
#include "agent/profile/stacks/tracer.h"

namespace memscout::profile {

namespace survivors {
class Breakpoints;
}

/// Whole sentences for the user: what was missing, and what would add it.
using Notes = std::set<std::string>;

inline heaps::CensusPace census_pace(const ProfileSettings& settings, const Environment& environment) {
  constexpr int kCensusesOnRequest = 7;  // enough to tell growth, with some to lose
  heaps::CensusPace pace{.cpu_share = settings.census_cpu, .longest_interval = Seconds(30) / environment.speedup};
  if (environment.wanted_within) pace.at_least_every = *environment.wanted_within / kCensusesOnRequest;
  return pace;
}

/// What all sessions share.
struct Workbench {
  Workbench(const ProfileSettings& profile_settings, Environment surroundings, std::stop_token stop_token)
      : settings(profile_settings),
        environment(std::move(surroundings)),
        stop(std::move(stop_token)),
        tracer(environment.cgroup_v1, settings.slowdown),
        censuses(census_pace(settings, environment)) {}

  ProfileSettings settings;
  Environment environment;
  std::stop_token stop;
  Allowance memory{kSessionsBudget};
  ModuleCache modules{memory};
  Tracer tracer;
  heaps::CensusTaker censuses;
  std::weak_ptr<survivors::Breakpoints> breakpoints;  ///< Loaded while some session uses them.
  std::uint64_t events_per_second = 0;                ///< The most for each stream of each session.
};

}  // namespace memscout::profile
