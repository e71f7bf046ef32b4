#include <array>
#include <chrono>

#include "agent/analysis/findings/cpu_costs.h"
#include "agent/analysis/findings/finding_rule.h"
#include "agent/analysis/findings/fragmentation.h"
#include "agent/analysis/findings/full_nodes.h"
#include "agent/analysis/findings/headroom.h"
#include "agent/analysis/findings/heap_fit.h"
#include "agent/analysis/findings/huge_page_bloat.h"
#include "agent/analysis/findings/migration_storm.h"
#include "agent/analysis/findings/remote.h"
#include "agent/analysis/findings/shared_limit.h"
#include "agent/analysis/findings/spikes.h"
#include "agent/analysis/findings/stalls.h"

namespace memscout::analysis {
namespace {

template <typename Rule>
constexpr FindingRuleRow finding_row(std::string_view name, Seconds lasts, std::string_view trouble = {}) {
  return {name, []() -> std::unique_ptr<FindingRule> { return std::make_unique<Rule>(); }, lasts, false, trouble};
}

template <typename Rule>
constexpr FindingRuleRow placement_row(std::string_view name, std::string_view trouble) {
  auto row = finding_row<Rule>(name, Seconds{0}, trouble);
  row.is_of_placement = true;
  return row;
}

constexpr Seconds kAtOnce{0};  // the rule has done its own waiting
constexpr Seconds kLongerThanAHiccup = std::chrono::minutes(1);
constexpr Seconds kLongerThanABurst = std::chrono::minutes(3);  // of large requests, whose objects are all alive
constexpr Seconds kLongerThanAJob = std::chrono::minutes(5);    // such as a start, a backup or a compaction of data

constexpr std::array kFindingRules{
    finding_row<StallRule>("stalls", kAtOnce),
    finding_row<HugePageBloatRule>("huge_page_bloat", kAtOnce),
    finding_row<CeilingFitRule>("ceiling_fit", kLongerThanAHiccup),
    finding_row<HeapFitRule>("heap_fit", kLongerThanAHiccup),
    finding_row<HeadroomRule>("headroom", kLongerThanAHiccup),
    finding_row<HeapFullRule>("heap_full", kLongerThanABurst),
    finding_row<SpikesRule>("spikes", kAtOnce),
    finding_row<FragmentationRule>("fragmentation", kLongerThanAHiccup),
    finding_row<SharedLimitRule>("shared_limit", kAtOnce),
    finding_row<FaultStormRule>("fault_storm", kLongerThanAJob, "its storm of page faults"),
    finding_row<ThreadChurnRule>("thread_churn", kLongerThanAJob, "its churn of threads or processes"),
    finding_row<OversizedPoolRule>("oversized_pool", kLongerThanAJob, "its excess of busy threads over its CPU quota"),
    finding_row<PlainRule<find_compaction_stalls>>("compaction_stalls", kLongerThanAJob, "its waits for compaction"),
    placement_row<PlainRule<find_remote_memory>>("remote", "the distance between its memory and its threads"),
    placement_row<PlainRule<find_promise_broken>>("outside_promise", "its difference from the kubelet's promise"),
    placement_row<PlainRule<find_node_pressure>>("node_pressure", "the shortage on its NUMA nodes"),
    placement_row<MigrationStormRule>("migration_storm", "the churn of automatic NUMA balancing"),
    placement_row<PlainRule<find_node_thrashing>>("node_thrashing", "its rereading of files on a full NUMA node"),
    placement_row<PlainRule<find_far_devices>>("far_device", "its use of a device on another socket"),
};

}  // namespace

std::span<const FindingRuleRow> finding_rules() { return kFindingRules; }

}  // namespace memscout::analysis
