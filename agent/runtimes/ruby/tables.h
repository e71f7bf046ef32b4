#pragma once

// The interpreter's two kinds of hash table: st_table (st.c) and rb_id_table (id_table.c).

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes::ruby {

/// The number of a name in the table of symbols: an ID without its bits of scope.
using Serial = std::uint32_t;
constexpr Serial serial_of(std::uint64_t id) { return static_cast<Serial>(id >> 4); }
constexpr std::uint64_t id_of(Serial serial) { return std::uint64_t{serial} << 4; }

struct Pair {
  std::uint64_t key = 0;
  std::uint64_t value = 0;
};

class StTable {
 public:
  /// Nothing unless its sizes agree with each other.
  static std::optional<StTable> at(Memory& memory, Address address);
  /// The set_table of set.c, which is the same without values.
  static std::optional<StTable> of_set(Memory& memory, Address address);

  [[nodiscard]] std::uint64_t size() const { return num_entries_; }
  /// Of its entries and bins.
  [[nodiscard]] Bytes bytes() const { return bytes_; }
  /// Up to `wanted` entries, evenly spread.
  [[nodiscard]] std::vector<Pair> sample(Memory& memory, std::uint64_t wanted) const;

 private:
  static std::optional<StTable> read(Memory& memory, Address address, bool has_values);

  std::uint64_t num_entries_ = 0;
  std::uint64_t entries_start_ = 0;
  std::uint64_t entries_bound_ = 0;
  Address entries_ = 0;
  Bytes entry_bytes_ = 0;
  Bytes bytes_ = 0;
};

/// All items, with a `Serial` for a key. Empty if there is no such table.
std::vector<Pair> read_id_table(Memory& memory, Address address);

}  // namespace memscout::runtimes::ruby
