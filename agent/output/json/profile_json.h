#pragma once

#include <nlohmann/json_fwd.hpp>

#include "memscout/profile.h"

namespace memscout::output {

nlohmann::json profile_json(const Profile& profile);

/// The reverse, for a command that shows what a running agent found. Throws nlohmann::json::exception.
Profile profile_from_json(const nlohmann::json& json);

}  // namespace memscout::output
