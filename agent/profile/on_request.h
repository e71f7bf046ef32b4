#pragma once

#include <optional>

#include "agent/profile/environment.h"
#include "memscout/profile.h"
#include "memscout/result.h"

namespace memscout::profile {

/// How long a profile without a duration waits for an answer.
inline constexpr Seconds kLongestProfileOnRequest = std::chrono::minutes(5);

/// Profiles one target on the calling thread: for `duration`, or without one until it has an answer. It also ends when
/// the process that was growing has gone. `progress` is given each report on the way.
Result<Profile> profile_on_request(const Suspect& suspect, std::optional<Seconds> duration,
                                   const ProfileSettings& settings, Environment environment,
                                   const std::function<void(const Profile&)>& progress);

}  // namespace memscout::profile
