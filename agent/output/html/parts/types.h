#pragma once

#include <string>

#include "memscout/profile.h"

namespace memscout::output {

/// Whether its stacks are the types of a heap.
bool lists_types(const StackSet& set);

/// The types that grow, each with its curve. Empty if there are none, or they are in doubt.
std::string types_table(const Profile& profile);

}  // namespace memscout::output
