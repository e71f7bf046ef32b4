#include <fnmatch.h>

#include <algorithm>

#include "memscout/verdict.h"

namespace memscout {
namespace {

bool matches_either(const std::string& pattern, const std::string& name, const std::string& workload) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0 || ::fnmatch(pattern.c_str(), workload.c_str(), 0) == 0;
}

}  // namespace

const LeakSettings& LeakSettings::for_target(const std::string& name, const std::string& workload) const {
  const auto found =
      std::ranges::find_if(workloads, [&](const auto& entry) { return matches_either(entry.match, name, workload); });
  return found == workloads.end() ? *this : found->settings;
}

bool LeakSettings::ignores(const std::string& name, const std::string& workload) const {
  return std::ranges::any_of(ignore, [&](const auto& pattern) { return matches_either(pattern, name, workload); });
}

}  // namespace memscout
