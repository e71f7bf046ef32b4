#pragma once

// The kubelet's numbers, set beside those that they are compared with.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "memscout/numa.h"

namespace memscout::output {

/// One number that a starting kubelet compares with its checkpoint's.
struct ComparedNumber {
  /// A count of assignments, a size, or a group of nodes. Absent on a side that lacks the node or the resource.
  using Value = std::optional<std::variant<std::int64_t, Bytes, std::vector<int>>>;

  int node = 0;
  std::string resource;    ///< Empty for a number about the whole node.
  std::string_view field;  ///< As the checkpoint names it.
  Value stored;
  Value expected;
};

std::vector<ComparedNumber> compared_numbers(const RestartPrediction& restart);

/// What the memory manager has yet to promise of a resource on a node, if its checkpoint says.
std::optional<Bytes> kubelet_free(const NumaSample& sample, int node, const std::string& resource);

}  // namespace memscout::output
