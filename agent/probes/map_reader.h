#pragma once

#include <bpf/bpf.h>

#include <cerrno>
#include <vector>

#include "memscout/result.h"

namespace memscout::probes {

enum class AfterReading { keep, remove };

/// Calls `visit(key, value)` for each entry of a hash map, a few hundred to a system call.
template <typename Key, typename Value, typename Visit>
Result<void> read_map(int map, AfterReading after, Visit visit) {
  constexpr __u32 kBatch = 256;
  std::vector<Key> keys(kBatch);
  std::vector<Value> values(kBatch);
  const auto read = after == AfterReading::keep ? bpf_map_lookup_batch : bpf_map_lookup_and_delete_batch;
  __u32 position = 0;
  for (__u32* from = nullptr;; from = &position) {
    __u32 count = kBatch;
    const int error = -read(map, from, &position, keys.data(), values.data(), &count, nullptr);
    if (error != 0 && error != ENOENT) return fail_errno("reading a BPF map", error);
    for (__u32 i = 0; i < count; ++i) visit(keys[i], values[i]);
    if (error == ENOENT) return {};
  }
}

/// The positions of the bits that are set.
inline std::vector<int> nodes_of_mask(__u64 mask) {
  std::vector<int> nodes;
  for (int node = 0; mask != 0; ++node, mask >>= 1U) {
    if ((mask & 1U) != 0) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace memscout::probes
