#pragma once

// The lines of /proc/PID/maps, as they are.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "memscout/units.h"

namespace memscout {

class RawFile;

/// An address in another process.
using Address = std::uint64_t;

struct AddressRange {
  Address start = 0;
  Address end = 0;

  [[nodiscard]] bool contains(Address address) const { return address >= start && address < end; }
};

struct Region {
  Address start = 0;
  Address end = 0;
  bool readable = true;
  bool writable = true;
  bool executable = false;
  bool shared = false;
  std::uint64_t offset = 0;  ///< In the file.
  std::string device;        ///< "00:1a".
  std::uint64_t inode = 0;   ///< 0 for private anonymous memory.
  std::string name;          ///< A path, a label such as "[heap]", or nothing. It is not `printable` yet.

  [[nodiscard]] Bytes bytes() const { return end - start; }
  [[nodiscard]] std::string_view file_name() const { return std::string_view(name).substr(name.rfind('/') + 1); }
};

/// Whether this is the main stack of a 32-bit program. Any other has its stack at the far end of a larger address
/// space.
inline bool is_stack_of_32_bits(const Region& region) { return region.name == "[stack]" && region.end <= 4 * kGiB; }

/// Why such a program is not read. It reads on from "because".
inline constexpr const char* kIs32Bits = "it is a 32-bit program, and only 64-bit ones can be read";

/// How /proc/PID/maps writes a newline in a path.
inline constexpr std::string_view kNewlineInMap = "\\012";

/// Visits the regions of an open /proc/PID/maps in the order of their addresses. The file is read in pieces while the
/// map changes, so a region that has grown can come again: it replaces those before it that it overlaps.
void each_region(const RawFile& maps, const std::function<void(Region)>& visit);

}  // namespace memscout
