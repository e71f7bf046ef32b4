#pragma once

#include <string>

#include "memscout/oom.h"

namespace memscout::output {

/// "exited with code 3", "was ended by SIGABRT", or "ended" where it is not known how.
std::string ending_words(const Ending& ending);

}  // namespace memscout::output
