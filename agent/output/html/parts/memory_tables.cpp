#include "agent/output/html/parts/memory_tables.h"

#include <algorithm>

#include "agent/base/text.h"

namespace memscout::output {
namespace {

std::string bar_cell(Bytes bytes, Bytes largest, bool held = true) {
  return fmt::format(R"(<td class="bar"><div{} style="width:{:.1f}%"></div></td>)", held ? "" : R"( class="spare")",
                     100 * static_cast<double>(bytes) / static_cast<double>(std::max<Bytes>(largest, 1)));
}

}  // namespace

std::string memory_type_table(const std::optional<MemoryUse>& memory) {
  if (!memory) return "";
  const Bytes largest =
      std::max({memory->anon, memory->shmem, memory->kernel.value_or(0), memory->swap.value_or(0), memory->cache});
  std::string html = "<table>";
  const auto add = [&](std::string_view type, std::optional<Bytes> bytes, std::string_view meaning) {
    if (!bytes) return;
    html += fmt::format(R"(<tr><td>{}</td><td class="number">{}</td>{}<td class="faint">{}</td></tr>)", type,
                        format_bytes(*bytes), bar_cell(*bytes, largest, type != "cache"), meaning);
  };
  add("anon", memory->anon, "heap, stacks and locked pages");
  add("shmem", memory->shmem, "tmpfs, memfd and shared mappings");
  add("kernel", memory->kernel, "slab, kernel stacks, page tables and sockets");
  add("swap", memory->swap, "swapped out, but still held");
  add("cache", memory->cache, "not held: the kernel can take it back");
  return html + "</table>\n";
}

std::string placement_table(const TargetNuma& numa) {
  if (numa.memory.empty()) return "";
  Bytes largest = 0;
  for (const auto& [node, bytes] : numa.memory) largest = std::max(largest, bytes.anon);
  std::string html = R"(<table><tr><th>NUMA node</th><th class="number">Anonymous</th><th class="bar"></th>)"
                     R"(<th class="number">Files</th><th class="number">Share of CPU time</th></tr>)";
  for (const auto& [node, bytes] : numa.memory) {
    const double share = numa.cpu_share.contains(node) ? numa.cpu_share.at(node) : 0;
    html += fmt::format(
        R"(<tr><td>{}</td><td class="number">{}</td>{}<td class="number">{}</td><td class="number">{}</td></tr>)", node,
        format_bytes(bytes.anon), bar_cell(bytes.anon, largest), format_bytes(bytes.file),
        numa.cpu_share.empty() ? "unknown" : fmt::format("{:.0f}%", 100 * share));
  }
  return html + "</table>\n";
}

}  // namespace memscout::output
