#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/host/cgroup/hierarchy.h"

namespace memscout::host {

/// Walks a hierarchy again and again. A cgroup has dozens of files, so listing them would be most of the work: it
/// lists a folder only when the children that it knows no longer account for the folder's link count.
class Walker {
 public:
  using Visit = std::function<void(const std::string& path, CgroupId id)>;

  /// Visits the cgroup at `start` and all below it, parents first. Any that end meanwhile are left out.
  Result<void> walk(const Hierarchy& hierarchy, const std::string& start, const Visit& visit);

 private:
  std::unordered_map<CgroupId, std::vector<std::string>> children_;
};

}  // namespace memscout::host
