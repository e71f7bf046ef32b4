#include "agent/runtimes/ruby/tables.h"

#include <algorithm>
#include <array>
#include <bit>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/ruby/layout.h"

namespace memscout::runtimes::ruby {

std::optional<StTable> StTable::at(Memory& memory, Address address) { return read(memory, address, true); }

std::optional<StTable> StTable::of_set(Memory& memory, Address address) { return read(memory, address, false); }

std::optional<StTable> StTable::read(Memory& memory, Address address, bool has_values) {
  constexpr unsigned kLargestPower = 32;
  constexpr unsigned kMaxPower2ForTablesWithoutBins = 4;
  struct Head {
    std::uint8_t entry_power, bin_power, size_ind;
    Address type;
    std::uint64_t num_entries;
  };
  struct Tail {
    std::uint64_t entries_start, entries_bound;
    Address entries;
  };
  const auto head = memory.read<Head>(address);
  const auto tail = memory.read<Tail>(address + sizeof(Head) + (has_values ? kWord : 0));  // a set has no `bins`
  if (!head || !tail || head->entry_power > kLargestPower || head->bin_power != head->entry_power + 1 ||
      head->size_ind > 3) {
    return std::nullopt;
  }
  const auto capacity = std::uint64_t{1} << head->entry_power;
  if (tail->entries_bound > capacity || tail->entries_start > tail->entries_bound ||
      head->num_entries > tail->entries_bound - tail->entries_start) {
    return std::nullopt;
  }
  StTable table;
  table.num_entries_ = head->num_entries;
  table.entries_start_ = tail->entries_start;
  table.entries_bound_ = tail->entries_bound;
  table.entries_ = tail->entries;
  table.entry_bytes_ = (has_values ? 3 : 2) * kWord;
  table.bytes_ = capacity * table.entry_bytes_;
  if (head->entry_power > kMaxPower2ForTablesWithoutBins)
    table.bytes_ += Bytes{1} << (head->bin_power + head->size_ind);
  return table;
}

std::vector<Pair> StTable::sample(Memory& memory, std::uint64_t wanted) const {
  constexpr auto kReservedHashVal = ~std::uint64_t{0};  // marks a deleted entry
  // A table that is mostly deleted entries needs more tries for as many live ones.
  constexpr std::uint64_t kMostTriesForEach = 16;
  std::vector<Pair> pairs;
  if (num_entries_ == 0) return pairs;
  const auto span = entries_bound_ - entries_start_;
  const auto tries = std::min(wanted * span / num_entries_, wanted * kMostTriesForEach);
  for (const auto index : graph::spread(span, tries)) {
    std::array<std::uint64_t, 3> entry{};
    const auto into = std::as_writable_bytes(std::span(entry)).first(entry_bytes_);
    if (!memory.read_bytes(entries_ + (entries_start_ + index) * entry_bytes_, into)) return {};
    if (entry[0] != kReservedHashVal) pairs.push_back({entry[1], entry[2]});
  }
  return pairs;
}

std::vector<Pair> read_id_table(Memory& memory, Address address) {
  constexpr std::uint32_t kLargestCapacity = 1 << 16;  // Object has a few thousand constants in a large application
  struct Table {
    std::uint32_t capa, num, used;
    Address items;
  };
  struct Item {
    Serial key;
    std::uint64_t val;
  };
  std::vector<Pair> pairs;
  const auto table = memory.read<Table>(address);
  if (!table || table->num == 0 || table->num > table->used || table->used > table->capa ||
      table->capa > kLargestCapacity || !std::has_single_bit(table->capa)) {
    return pairs;
  }
  for (const auto& item : memory.read_array<Item>(table->items, table->capa)) {
    if (item.key != 0) pairs.push_back({item.key, item.val});
  }
  return pairs;
}

}  // namespace memscout::runtimes::ruby
