#pragma once

#include "memscout/verdict.h"

namespace memscout::analysis {

/// Puts growth under the resource whose leak accounts for it, as threads do for their stacks. The explained verdict is
/// then `suspect` at most, so one leak makes one alarm, and its forecast goes to the cause if it is the sooner one.
void explain_growth(DetectorVerdicts& verdicts);

}  // namespace memscout::analysis
