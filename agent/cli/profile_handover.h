#pragma once

// How a debug pod gives its profile to the plugin. All that a pod prints goes to its log, and a profile has thread
// names and paths. So the pod serves it on its own loopback, and prints only the port, for the plugin to open a tunnel
// to.

#include <optional>
#include <string_view>

#include "memscout/profile.h"
#include "memscout/result.h"

namespace memscout::cli {

inline constexpr const char* kHandoverFlag = "--hand-over";
inline constexpr const char* kHandoverRoute = "/profile";

/// Serves the profile as a ProfileAnswer for half a minute. The plugin removes the pod as soon as it has it.
Result<void> hand_over(const Profile& profile);

/// The port that `hand_over` has announced in a pod's log, if it has yet.
std::optional<int> handover_port(std::string_view log);

}  // namespace memscout::cli
