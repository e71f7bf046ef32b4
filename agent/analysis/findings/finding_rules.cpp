#include <array>
#include <chrono>

#include "agent/analysis/findings/finding_rule.h"
#include "agent/analysis/findings/fragmentation.h"
#include "agent/analysis/findings/headroom.h"
#include "agent/analysis/findings/heap_fit.h"
#include "agent/analysis/findings/huge_page_bloat.h"
#include "agent/analysis/findings/placement.h"
#include "agent/analysis/findings/shared_limit.h"
#include "agent/analysis/findings/spikes.h"
#include "agent/analysis/findings/stalls.h"

namespace memscout::analysis {
namespace {

template <typename Rule>
constexpr FindingRuleRow finding_row(std::string_view name, Seconds lasts) {
  return {name, []() -> std::unique_ptr<FindingRule> { return std::make_unique<Rule>(); }, lasts};
}

template <typename Rule>
constexpr FindingRuleRow placement_row(std::string_view name) {
  auto row = finding_row<Rule>(name, Seconds{0});
  row.is_of_placement = true;
  return row;
}

constexpr Seconds kAtOnce{0};  // the rule has done its own waiting
constexpr Seconds kLongerThanAHiccup = std::chrono::minutes(1);
constexpr Seconds kLongerThanABurst = std::chrono::minutes(3);  // of large requests, whose objects are all alive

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
    placement_row<RemoteRule>("remote"),
    placement_row<PromiseRule>("outside_promise"),
    placement_row<NodePressureRule>("node_pressure"),
    placement_row<MigrationStormRule>("migration_storm"),
};

}  // namespace

std::span<const FindingRuleRow> finding_rules() { return kFindingRules; }

}  // namespace memscout::analysis
