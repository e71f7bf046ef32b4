#include "agent/runtimes/cpython/dicts.h"

#include <algorithm>
#include <bit>

#include "agent/runtimes/core/graph/object_graph.h"

namespace memscout::runtimes::cpython {
namespace {

constexpr unsigned kMostSizeBits = 34;
// Before an instance, from 3.11.
constexpr Bytes kManagedDictBefore = 3 * kWord;
constexpr Bytes kValuesBefore = 4 * kWord;
// In PyDictKeysObject from 3.11, and in a str.
constexpr Bytes kDkNentries = 3 * kWord, kDkIndices = 4 * kWord, kHashOfText = 3 * kWord;

/// From 3.13 the values follow a word of counts.
Address first_value(const Layout& layout, Address values) {
  return values != 0 && layout.minor >= 13 ? values + kWord : values;
}

}  // namespace

std::optional<Table> Table::of_keys(Objects& objects, Address keys, Address values) {
  const auto words = objects.memory().read<std::array<std::uint64_t, 5>>(keys);
  if (!words) return std::nullopt;
  Table table;
  table.values_ = first_value(objects.layout(), values);
  table.entry_bytes_ = 3 * kWord;
  std::uint64_t size = 0;
  std::uint64_t unused = 0;
  Bytes before_entries = 0;
  if (objects.layout().minor < 11) {
    size = (*words)[1];
    unused = (*words)[3];
    table.slots_ = (*words)[4];
    before_entries = 5 * kWord + size * std::bit_ceil(static_cast<Bytes>(std::bit_width(size) + 7) / 8);
  } else {
    const auto [size_bits, index_bits, kind, padding] =
        std::bit_cast<std::array<std::uint8_t, 4>>(static_cast<std::uint32_t>((*words)[1]));
    if (size_bits > kMostSizeBits || index_bits > size_bits + 3) return std::nullopt;
    size = std::uint64_t{1} << size_bits;
    unused = (*words)[2];
    table.slots_ = (*words)[3];
    before_entries = kDkIndices + (Bytes{1} << index_bits);
    table.index_bytes_ = (Bytes{1} << index_bits) / size;
    if (kind != 0) table.entry_bytes_ = 2 * kWord;  // str keys have their own hashes
  }
  if (!std::has_single_bit(size) || size >> kMostSizeBits > 1 || table.slots_ > size || unused > size) {
    return std::nullopt;
  }
  table.keys_ = keys;
  table.index_mask_ = size - 1;
  table.capacity_ = table.slots_ + unused;
  table.first_key_ = keys + before_entries + table.entry_bytes_ - 2 * kWord;
  table.bytes_ = before_entries + size * 2 / 3 * table.entry_bytes_;
  return table;
}

std::optional<Table> Table::of_dict(Objects& objects, Address dict) {
  const auto object = objects.at(dict, Kind::dict);
  return object ? of_keys(objects, object->head.dict_ma_keys(), object->head.dict_ma_values()) : std::nullopt;
}

std::optional<Table> Table::of_attributes(Objects& objects, const Object& instance) {
  auto& memory = objects.memory();
  const auto& type = *instance.type;
  if (!type.has_managed_dict()) {
    return type.dict_offset > 0 ? of_dict(objects, memory.pointer(instance.address + type.dict_offset)) : std::nullopt;
  }
  const auto minor = objects.layout().minor;
  const auto dict = memory.pointer(instance.address - kManagedDictBefore);
  if (minor == 12 && dict % 2 == 1) return of_keys(objects, type.shared_keys, dict + 1);
  if (dict != 0) return of_dict(objects, dict);
  Address values = 0;
  if (minor == 11) values = memory.pointer(instance.address - kValuesBefore);
  if (type.has_inline_values()) values = instance.address + type.basic_bytes;
  return values == 0 ? std::nullopt : of_keys(objects, type.shared_keys, values);
}

Entry Table::entry(Memory& memory, std::uint64_t slot) const {
  auto entry = memory.read<Entry>(first_key_ + slot * entry_bytes_).value_or(Entry{});
  if (values_ != 0) entry.value = memory.pointer(values_ + slot * kWord);
  return entry;
}

std::vector<Entry> Table::sample(Memory& memory, std::uint64_t wanted) const {
  std::vector<Entry> entries;
  for (const auto slot : graph::spread(slots_, wanted)) {
    const auto found = entry(memory, slot);
    if (found.key != 0 && found.value != 0) entries.push_back(found);
  }
  return entries;
}

Address Table::find(Objects& objects, std::string_view key, std::uint64_t slots) const {
  for (std::uint64_t slot = 0; slot < std::min(slots_, slots); ++slot) {
    const auto found = entry(objects.memory(), slot);
    if (objects.text_at(found.key) == key) return found.value;
  }
  return 0;
}

std::optional<std::uint64_t> Table::slot_of(Memory& memory, Address key, std::uint64_t hash) const {
  if (index_bytes_ == 0) return std::nullopt;
  const auto empty = ~std::uint64_t{0} >> 8 * (kWord - index_bytes_);  // DKIX_EMPTY, which is -1
  for (ProbeSequence probes(hash, index_mask_); probes.has_more(); probes.advance()) {
    const auto slot =
        memory.read<std::uint64_t>(keys_ + kDkIndices + probes.index() * index_bytes_).value_or(empty) & empty;
    if (slot == empty) break;
    const auto at = first_key_ + slot * entry_bytes_;
    if (slot >= capacity_ || memory.pointer(at) != key) continue;
    if (memory.pointer(entry_bytes_ == 2 * kWord ? key + kHashOfText : at - kWord) == hash) return slot;
  }
  return std::nullopt;
}

WatchRecipe::Keys Table::recipe(Address ma_keys) const {
  return {.table = ma_keys,
          .count = kDkNentries,
          .first = first_key_ - keys_,
          .stride = entry_bytes_,
          .hash_in_key = entry_bytes_ == 2 * kWord ? kHashOfText : 0};
}

Bytes attribute_bytes(Objects& objects, Address shared_keys) {
  constexpr Bytes kDictBytes = 64;  // before 3.11, each instance has one
  constexpr Bytes kCountBytes = 2 * kWord;
  const auto keys = Table::of_keys(objects, shared_keys, 0);
  if (!keys) return 0;
  return keys->capacity() * kWord + (objects.layout().minor < 11 ? kDictBytes : kCountBytes);
}

}  // namespace memscout::runtimes::cpython
