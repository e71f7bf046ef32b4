#pragma once

// What a target holds, divided into parts that add up to it, and the ceilings that some of those parts have.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memscout/names.h"
#include "memscout/units.h"

namespace memscout {

enum class Part : std::uint8_t {
  // Each of these has a ceiling of its own, so its growth need not be a leak.
  heap,  ///< The resident pages of a runtime's heaps, with their garbage.
  metaspace,
  direct_memory,
  server_cache,     ///< What a server holds under a cap that it was given.
  unshared,         ///< Copies that forked processes have made of their parent's pages.
  shared_mappings,  ///< Shared memory that is mapped at a fixed size.
  // These have none.
  native,  ///< All other anonymous memory, resident or in swap.
  pinned,  ///< Pinned for I/O, and mapped by no process.
  tmpfs,   ///< Files in memory, and any other shared memory.
  kernel,
};

constexpr auto names_of(Part /*any*/) {
  return std::to_array<std::string_view>({"heap", "metaspace", "direct_memory", "server_cache", "unshared",
                                          "shared_mappings", "native", "pinned", "tmpfs", "kernel"});
}

inline constexpr auto kAllParts = [] {
  std::array<Part, names_of(Part{}).size()> all{};
  for (std::size_t index = 0; index < all.size(); ++index) all[index] = static_cast<Part>(index);
  return all;
}();

constexpr bool has_ceiling(Part part) { return part < Part::native; }
constexpr bool is_of_a_runtime(Part part) { return part <= Part::direct_memory; }

template <typename T>
struct ByPart {
  std::array<T, kAllParts.size()> amounts{};

  T& operator[](Part part) { return amounts[static_cast<std::size_t>(part)]; }
  const T& operator[](Part part) const { return amounts[static_cast<std::size_t>(part)]; }
  bool operator==(const ByPart&) const = default;
};

/// They add up to `MemoryUse::held`.
using Accounts = ByPart<Bytes>;

/// A tmpfs that is mounted where the target can reach it. Others may write to it too.
struct TmpfsUse {
  std::string path;  ///< As the target sees it. It stays out of metrics, Events and the log.
  Bytes used = 0;
  Bytes size = 0;
};

struct SharedMemoryUse {
  Bytes mapped_size = 0;  ///< Of the shared memory that its processes map, whether or not they have touched it.
  Bytes mapped_resident = 0;
  std::vector<TmpfsUse> file_systems;  ///< The most used first.
};

/// A well-known server. People run it as it comes, so they need a setting where others need a function.
struct StockServer {
  int pid = 0;
  std::string name;         ///< "memcached".
  std::string lead;         ///< Its usual causes of growth, and the command that shows them. Backquotes mark code.
  std::string cap_setting;  ///< The one with which it bounds its own cache: "-m". Empty if it has none.
  std::optional<Bytes> cap;
};

}  // namespace memscout
