#pragma once

// Which evidence to believe.

#include <vector>

#include "agent/profile/source.h"

namespace memscout::profile {

/// Whether `part` is enough of `whole` to be its cause.
bool explains(double part, double whole);

/// A process's growth by the kernel's count, or by its tmpfs files where those grew more.
Bytes grown_bytes(const ProcessGrowth& process);

/// The most trusted first, each with its `doubt` if it is no place to start.
std::vector<StackSet> rank_evidence(std::vector<Draft::Entry> evidence);

/// Says what the ranked evidence of `draft.profile` leaves open, and what to do about it.
void account_for_growth(Draft& draft, const Suspect& suspect, const ProfileSettings& settings);

}  // namespace memscout::profile
