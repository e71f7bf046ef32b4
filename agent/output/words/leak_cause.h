#pragma once

// The one name that stands for a leak where there is no room for more, as in an alert.

#include <optional>
#include <string>
#include <string_view>

#include "memscout/report.h"

namespace memscout::output {

struct LeakCause {
  Resource resource;      ///< The leak that it accounts for.
  std::string_view kind;  ///< "holder", "type" or "function".
  std::string name;
  std::string sentence;  ///< The same with its share of the growth, as `explain` begins.
};

/// From the most trusted evidence on the target's most urgent leak that has any. Nothing for a mere suspect, for
/// evidence that is in doubt, or for code without a name.
std::optional<LeakCause> leading_cause(const TargetReport& target);

}  // namespace memscout::output
