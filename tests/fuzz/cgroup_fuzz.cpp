// Cgroup paths, names and files.

#include <cstdlib>

#include "agent/base/files.h"
#include "agent/base/text.h"
#include "agent/host/cgroup/cgroup_path.h"
#include "agent/host/cgroup/identity.h"
#include "agent/host/cgroup/memory_stat.h"
#include "agent/host/kubelet/checkpoint.h"
#include "memscout/workload.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout;
  using namespace memscout::host;
  const std::string_view text(reinterpret_cast<const char*>(data), size);

  const auto shape = classify_cgroup(text);
  const auto name = make_identity(text, 1, shape, std::nullopt).name;
  const bool sound = shape.owner_length <= size && printable(name) == name && pod_base_name(text).size() <= size;
  if (!sound) std::abort();

  parse_memory_stat_v1(text);
  parse_memory_stat_v2(text, parse_limit(text));
  parse_numa_stat_v1(text, 4 * kKiB);
  parse_numa_stat_v2(text);
  static_cast<void>(parse_id_list(text));
  static_cast<void>(parse_memory_checkpoint(text));
  static_cast<void>(parse_cpu_checkpoint(text));
  return 0;
}
