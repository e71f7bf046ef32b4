#pragma once

// When the kubelet starts to evict pods, which is before memory is gone.

#include <optional>
#include <string_view>

#include "agent/host/roots.h"
#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout::host {

/// The kubelet's `memory.available` threshold: a size, or a share of the capacity.
struct EvictionThreshold {
  Bytes bytes = 0;
  double share = 0;

  [[nodiscard]] Bytes of(Bytes capacity) const;
};

/// "100Mi" or "5%".
Result<EvictionThreshold> parse_eviction_threshold(std::string_view text);

/// From the kubelet's command line and its configuration files, as far as they can be read; else its default. Where it
/// has both a hard and a soft threshold, the one that is met first.
EvictionThreshold read_eviction_threshold(const Roots& roots, std::optional<std::uint64_t> kubelet_pid);

/// One of the two things that the kubelet watches: the node, or the cgroup of all pods.
struct EvictionScope {
  Bytes capacity = 0;
  Bytes held = 0;  ///< As the kubelet counts, without page cache.
  Bytes active_cache = 0;
  Bytes inactive_cache = 0;
  Bytes uncounted = 0;  ///< In use, though the kubelet takes it for available: on a node, the kernel's own memory.
};

/// How much more can be held there before the kubelet evicts.
Bytes room_until_eviction(const EvictionScope& scope, const EvictionThreshold& threshold);

}  // namespace memscout::host
