#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "memscout/result.h"

namespace memscout::output {

/// What `memscout numa` prints, from the document that numa_json() makes of a machine, which may have come from an
/// agent of another version. Without `all_targets`, only the largest of those with no finding are listed.
Result<std::string> numa_view(const nlohmann::json& machine, bool all_targets, std::size_t columns);

}  // namespace memscout::output
