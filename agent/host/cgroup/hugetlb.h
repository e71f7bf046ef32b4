#pragma once

// Huge pages from the kernel's reserved pools. The memory controller does not count them: they have a controller of
// their own, with a set of files and a limit for each page size.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/host/cgroup/hierarchy.h"
#include "agent/host/roots.h"

namespace memscout::host {

struct HugetlbUse {
  Bytes held = 0;
  std::optional<Room> room;  ///< The least, over the sizes that it uses.
};

/// Serves one pass. On a node whose pools are empty, it reads no cgroup's files.
class HugetlbReader {
 public:
  HugetlbReader(const Roots& roots, const Hierarchy& hierarchy);

  /// Also adds the pages to `placement.memory`, where the kernel says where they are (since Linux 5.17). Absent if
  /// there is no pool, or the cgroup lacks the controller.
  std::optional<HugetlbUse> read(std::string_view path, Placement& placement) const;

 private:
  struct Pool {
    Bytes page_size = 0;
    Room room;
  };

  [[nodiscard]] std::optional<std::string> file(std::string_view path, const Pool& pool, std::string_view name) const;
  [[nodiscard]] std::optional<Bytes> held_in(std::string_view path, const Pool& pool) const;
  [[nodiscard]] Room room_in(std::string_view path, const Pool& pool, const Placement& placement) const;

  const Roots& roots_;
  const Hierarchy& hierarchy_;
  std::vector<Pool> pools_;
};

}  // namespace memscout::host
