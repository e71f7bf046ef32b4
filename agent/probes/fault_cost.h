#pragma once

#include "memscout/units.h"

namespace memscout::probes {

/// The CPU time of one page fault on this machine and of its page's return, as the best of a few short storms.
Seconds time_one_fault();

}  // namespace memscout::probes
