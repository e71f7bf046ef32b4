#include "agent/output/html/parts/memory_tables.h"

#include <algorithm>

#include "agent/base/text.h"

namespace memscout::output {
namespace {

std::string bar_cell(Bytes bytes, Bytes largest, bool held) {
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

}  // namespace memscout::output
