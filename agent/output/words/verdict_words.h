#pragma once

// A verdict in plain words. `explain`, `analyze` and the pages share them.

#include <string>
#include <string_view>

#include "agent/output/words/paragraph.h"
#include "memscout/verdict.h"

namespace memscout::output {

/// "33 MiB" or "120 threads".
std::string format_amount(Resource resource, double amount);

/// "1.9 GiB/h" or "120 threads/h"; by the day or the second where that reads better.
std::string format_rate(Resource resource, double per_second);

/// "SUBJECT is leaking: +33 MiB every 60 s for 42 min (1.9 GiB/h, range 1.8 to 2.0).", and the like for every state.
std::string verdict_sentences(std::string_view subject, Resource resource, const Verdict& verdict);

/// "about 6 h", or "under a minute".
std::string format_time_left(Seconds left);

/// Why a `stable` verdict is no leak, as a clause: "it grew, then stopped".
std::string calm_reason(Resource resource, const Verdict& verdict);

}  // namespace memscout::output
