#pragma once

#include <string>

#include "memscout/profile.h"

namespace memscout::output {

/// Markup for a flame graph of each kind of evidence but types, under its heading. Empty if there is none.
std::string flame_graphs(const Profile& profile);

}  // namespace memscout::output
