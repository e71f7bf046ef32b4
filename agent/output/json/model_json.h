#pragma once

// The model's JSON. With these, `to_json`, `from_json`, `write_json` and `read_json` take each type. A type that only
// stands inside one other is described beside that one.

#include <string_view>
#include <vector>

#include "agent/output/json/document.h"
#include "memscout/report.h"

namespace memscout::output {

void describe(Fields& fields, TargetIdentity& identity);
void describe(Fields& fields, MemoryUse& memory);
void describe(Fields& fields, TargetSample& sample);
void describe(Fields& fields, Verdict& verdict);
void describe(Fields& fields, Cause& cause);
void describe(Fields& fields, TmpfsUse& tmpfs);
void describe(Fields& fields, ChartPoint& point);
void describe(Fields& fields, Finding& finding);
void describe(Fields& fields, Profile& profile);
void describe(Fields& fields, Ending& ending);
void describe(Fields& fields, BlindSpot& spot);
void describe(Fields& fields, Piles& piles);
void describe(Fields& fields, TargetNuma& target);
void describe(Fields& fields, CheckpointFile<MemoryCheckpoint>& file);
void describe(Fields& fields, CheckpointFile<CpuCheckpoint>& file);
void describe(Fields& fields, RestartPrediction& restart);

/// Whole: with its target's names and its profile.
void describe(Fields& fields, PostMortem& post_mortem);

/// Without what is large, which only a TargetAnswer has: its charts and profiles.
void describe(Fields& fields, TargetReport& target);

/// Without its charts, which only a NodeAnswer has.
void describe(Fields& fields, NodeReport& node);

/// /api/v1/targets. The machine's NUMA nodes are left to the next.
void describe(Fields& fields, Report& report);

/// /api/v1/numa
void describe(Fields& fields, MachineNuma& machine);

/// CPUs as the kernel writes them: "0-3,8".
void describe_id_list(Fields& fields, std::string_view key, std::vector<int>& ids);

}  // namespace memscout::output
