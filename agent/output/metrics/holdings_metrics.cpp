#include "agent/output/metrics/holdings_metrics.h"

#include <optional>

namespace memscout::output {
namespace {

constexpr Metric kResourceUsed{
    "resource_used", "Bytes of heap or huge pages, or descriptors, mappings or mounts, while suspect or leaking."};
constexpr Metric kResourceLimit{"resource_limit", "The limit that they count against."};
constexpr Metric kNodeLeaking{"node_leaking", "1 while the node itself leaks the resource."};
constexpr Metric kNodeExhaustion{"node_exhaustion_seconds", "Time until the node's growth meets its bound."};
constexpr Metric kNodeKernelMemory{"node_kernel_memory_bytes",
                                   "Unreclaimable slab, per-CPU and vmalloc memory that no target is charged for."};
constexpr Metric kNodeDyingCgroups{"node_dying_cgroups", "Cgroups that were removed and are not yet freed."};
constexpr Metric kNodeMounts{"node_mounts", "Mounts in the host's namespace."};

}  // namespace

void add_holdings_metrics(Families& families, const TargetReport& target) {
  for (const auto& [resource, verdict] : target.verdicts) {
    if (verdict.state < State::suspect) continue;
    auto room =
        has_piles(resource) || resource == Resource::huge_pages ? nearest_room(target.sample, resource) : std::nullopt;
    if (const auto& heap = verdict.heap; heap && heap->limit)
      room = {heap->pool, minus_or_zero(*heap->limit, heap->level), *heap->limit};
    if (!room) continue;
    const auto& identity = target.sample.identity;
    families.add(kResourceUsed, identity, {{"resource", name_of(resource)}}, std::optional(room->limit - room->left));
    families.add(kResourceLimit, identity, {{"resource", name_of(resource)}}, std::optional(room->limit));
  }
}

void add_node_metrics(Families& families, const NodeReport& node) {
  for (const auto& [resource, verdict] : node.verdicts) {
    families.add(kNodeLeaking, {{"resource", name_of(resource)}}, verdict.state == State::leaking ? 1 : 0);
    if (verdict.exhaustion)
      families.add(kNodeExhaustion, {{"resource", name_of(resource)}}, verdict.exhaustion->left.count());
  }
  const auto add_level = [&](const Metric& metric, Resource resource) {
    if (node.held.contains(resource)) families.add(metric, {}, static_cast<double>(node.held.at(resource)));
  };
  add_level(kNodeKernelMemory, Resource::kernel_memory);
  add_level(kNodeDyingCgroups, Resource::dying_cgroups);
  add_level(kNodeMounts, Resource::mounts);
}

}  // namespace memscout::output
