#pragma once

// The findings on faults and threads in plain words. Each verdict begins with `subject`.

#include <string_view>

#include "agent/output/words/paragraph.h"
#include "memscout/finding.h"

namespace memscout::output {

Advice advise_on(std::string_view subject, const FaultStorm& storm);
Advice advise_on(std::string_view subject, const ThreadChurn& churn);
Advice advise_on(std::string_view subject, const OversizedPool& pool);
Advice advise_on(std::string_view subject, const CompactionStalls& stalls);

}  // namespace memscout::output
