#pragma once

// What processes, users and the node hold besides the targets' memory, and what piles up when that leaks.

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "memscout/names.h"
#include "memscout/resource.h"
#include "memscout/sample.h"

namespace memscout {

struct ProcessUse {
  CgroupId cgroup = 0;
  int pid = 0;
  std::string command;
  Seconds started{};  ///< After the node's boot.
  std::optional<std::uint64_t> descriptors;
  std::uint64_t descriptor_limit = 0;
  std::uint64_t mappings = 0;
  std::uint64_t mount_namespace = 0;  ///< Only tells one from another.
  std::uint64_t mounts = 0;
  Bytes anon = 0;  ///< As in ProcessSample, like the next.
  bool is_worker = false;
  Bytes shared = 0;
  Bytes pinned = 0;
  Bytes hugetlb = 0;
  Bytes mapped_files = 0;
};

/// How much of a limit that is counted for each user one of them has taken.
struct UserQuota {
  std::string setting;  ///< The sysctl.
  std::uint32_t user = 0;
  std::uint64_t used = 0;
  std::uint64_t limit = 0;
  std::map<CgroupId, std::uint64_t> by_cgroup;  ///< May be left empty while less than half is used.
};

/// What the node itself holds. A resource is left out of a pass that did not read it.
struct NodeUse {
  std::string boot;  ///< Differs after a reboot. Empty if unknown.
  ByResource<std::uint64_t> held;
  ByResource<Room> rooms;
  ByResource<std::string> unreadable;  ///< With the reason.
  std::vector<UserQuota> quotas;       ///< With their parts by owner.
  std::size_t targets = 0;
  bool charges_known = true;  ///< Otherwise, as on cgroup v1, kernel memory includes what targets are charged for.
};

enum class PileKind { socket, pipe, special, file, deleted_file, anonymous, mount, cgroup, slab, per_cpu, vmalloc };
constexpr auto names_of(PileKind /*any*/) {
  return std::to_array<std::string_view>({"socket", "pipe", "special", "file", "deleted_file", "anonymous", "mount",
                                          "cgroup", "slab", "per_cpu", "vmalloc"});
}

/// What the things of one pile have in common. What does not apply, or differs among them, is empty. All is
/// `printable`.
struct PileName {
  PileKind kind = PileKind::file;
  std::string type;   ///< A protocol, "eventfd", a mapping's access such as "rw-", a file system, or a slab cache.
  std::string state;  ///< Of a TCP socket.
  std::string path;   ///< Of a file or mount, or the parent of dying cgroups. "*" stands for many names.
  std::optional<std::uint16_t> local_port;   ///< Of a socket that was accepted or listens.
  std::optional<std::uint16_t> remote_port;  ///< Of any other that is connected.

  bool operator==(const PileName&) const = default;
  std::strong_ordering operator<=>(const PileName&) const = default;
};

/// One look at what there is, in the resource's unit.
using PileCounts = std::map<PileName, std::uint64_t>;

struct Pile {
  PileName name;
  std::uint64_t amount = 0;
  std::int64_t growth = 0;
};

/// What a suspect resource is made of, and how that has changed since the suspicion began.
struct Piles {
  std::optional<int> pid;  ///< Of the process that holds them; none for mounts and for the node.
  std::string command;
  Seconds duration{};        ///< The real time that growth was seen over; 0 after the first look.
  std::uint64_t amount = 0;  ///< Of all piles, including any too small to be kept, like the next.
  std::int64_t growth = 0;
  std::vector<Pile> largest;  ///< By growth, then by amount.
};

/// Whether a target's suspect resource is sorted into piles. All of the node's are.
inline bool has_piles(Resource resource) {
  return resource == Resource::descriptors || resource == Resource::mappings || resource == Resource::mounts;
}

}  // namespace memscout
