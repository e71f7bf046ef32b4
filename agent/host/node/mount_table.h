#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/host/roots.h"
#include "memscout/holdings.h"
#include "memscout/result.h"

namespace memscout::host {

/// One line of a mountinfo file.
struct Mount {
  std::string point;  ///< As the file has it, with a space as \040.
  std::string type;
  std::optional<std::uint64_t> shared;  ///< The peer group that it sends mounts to and receives them from.
  std::optional<std::uint64_t> master;  ///< The one that it only receives from.
  std::string device;                   ///< "0:27".
};
using MountTable = std::vector<Mount>;

Result<MountTable> parse_mountinfo(std::string_view text);

/// The mounts that a process sees. Anyone may read them.
Result<MountTable> read_mounts(const Roots& roots, int pid);

/// Leaves out the copies of the host's mounts, which a namespace that follows the host's is given whatever it does.
MountTable without_those_of(const MountTable& host, MountTable table);

PileCounts piles_of(const MountTable& table);

}  // namespace memscout::host
