#pragma once

// The documents of the API and the commands that are not one type of the model.

#include <memory>
#include <string>
#include <vector>

#include "agent/output/json/model_json.h"

namespace memscout::output {

/// The body of any answer but 200.
struct Refusal {
  std::string error;
};

/// /api/v1/report: one target with its charts and profiles, and all that it takes to put it into words again.
struct TargetAnswer {
  TargetReport target;
  Report report;  ///< Only what is about the node as a whole.
  std::vector<std::string> explanation;
};

/// /api/v1/report?target=node
struct NodeAnswer {
  Report report;  ///< Without its targets.
  std::vector<std::string> explanation;
};

/// What `explain --profile` has when no agent watches the target.
struct ProfileAnswer {
  Profile profile;
  std::vector<std::string> explanation;
};

TargetAnswer answer_about(const TargetReport& target, const Report& report);
NodeAnswer answer_about_node(const Report& report);

void describe(Fields& fields, Refusal& refusal);
void describe(Fields& fields, TargetAnswer& answer);
void describe(Fields& fields, NodeAnswer& answer);
void describe(Fields& fields, ProfileAnswer& answer);

}  // namespace memscout::output
