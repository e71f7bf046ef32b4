#include "agent/host/node/kernel_memory.h"

#include "agent/base/files.h"

namespace memscout::host {

Result<KernelMemory> read_kernel_memory(const Roots& roots) {
  const auto path = roots.procfs / "meminfo";
  const auto text = read_file(path);
  if (!text) return tl::unexpected(text.error());
  const KeyedNumbers rows(*text);
  for (const char* row : {"SUnreclaim", "MemAvailable", "MemTotal"}) {
    if (!rows[row]) return fail("{} has no {}", path.native(), row);
  }
  const auto bytes = [&](const char* row) { return rows[row].value_or(0); };
  return KernelMemory{.slab = bytes("SUnreclaim"),
                      .per_cpu = bytes("Percpu"),
                      .vmalloc = minus_or_zero(bytes("VmallocUsed"), bytes("KernelStack")),
                      .room = {.bound = Bound::node, .left = bytes("MemAvailable"), .limit = bytes("MemTotal")}};
}

}  // namespace memscout::host
