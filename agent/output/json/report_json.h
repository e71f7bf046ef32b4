#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "memscout/report.h"

namespace memscout::output {

/// The body of /api/v1/targets.
std::string targets_json(const Report& report);

/// The body of /api/v1/report: the same fields for one target, with its charts, its profile and the explanation.
std::string target_report_json(const TargetReport& target, const Report& report);

nlohmann::json identity_json(const TargetIdentity& identity);

/// Without its target's names and its profile. The state file keeps post-mortems in this form too.
nlohmann::json post_mortem_json(const PostMortem& post_mortem);

}  // namespace memscout::output
