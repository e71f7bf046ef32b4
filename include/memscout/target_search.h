#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "memscout/result.h"
#include "memscout/sample.h"

namespace memscout {

/// The position of the target that a user means: by its name, else its workload or cgroup, else a part of its name.
/// The error's code is ENOENT if there is none, and EEXIST if there are several.
inline Result<std::size_t> find_target(std::span<const TargetIdentity* const> targets, std::string_view wanted) {
  const auto closeness = [&](const TargetIdentity& target) {
    if (target.name == wanted) return 3;
    if (target.workload == wanted || target.cgroup == wanted) return 2;
    return target.name.find(wanted) != std::string::npos ? 1 : 0;
  };
  int best = 1;
  std::size_t position = 0;
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const int match = closeness(*targets[i]);
    if (match < best) continue;
    if (match > best) names.clear();
    best = match;
    position = i;
    names.push_back(targets[i]->name);
  }
  if (names.size() == 1) return position;
  if (names.empty())
    return tl::unexpected(Error{fmt::format("no target matches '{}'; `memscout top` lists them", wanted), ENOENT});
  const auto count = names.size();
  names.resize(std::min<std::size_t>(count, 8));
  const auto* more = count > names.size() ? ", ..." : "";
  return tl::unexpected(
      Error{fmt::format("'{}' matches {} targets: {}{}", wanted, count, fmt::join(names, ", "), more), EEXIST});
}

}  // namespace memscout
