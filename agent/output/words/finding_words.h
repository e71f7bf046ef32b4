#pragma once

#include <string_view>

#include "agent/output/words/paragraph.h"
#include "memscout/finding.h"

namespace memscout::output {

/// The verdict begins with `subject`: a target's name, or "It".
Advice finding_words(std::string_view subject, const Finding& finding);

}  // namespace memscout::output
