#include "agent/runtimes/cpython/sizes.h"

#include <algorithm>
#include <bit>

#include "agent/runtimes/cpython/dicts.h"

namespace memscout::runtimes::cpython {
namespace {

constexpr std::uint64_t kMostItems = std::uint64_t{1} << 36;
constexpr Bytes kAlignment = 16;

/// A larger dict's table is read. Reading each small one's would cost a page for every 64 bytes of the sample.
constexpr std::uint64_t kMostEstimatedEntries = 42;

constexpr Bytes aligned(Bytes bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

Bytes dict_table_bytes(Objects& objects, const Head& dict) {
  if (dict.size == 0 || dict.dict_ma_values() != 0) return 0;  // its keys are shared
  if (dict.size > kMostEstimatedEntries) {
    const auto table = Table::of_keys(objects, dict.dict_ma_keys(), 0);
    return table ? table->bytes() : 0;
  }
  const auto size = std::max<std::uint64_t>(8, std::bit_ceil((dict.size * 3 + 1) / 2));
  return objects.layout().minor < 11 ? 5 * kWord + size + size * 2 / 3 * 3 * kWord
                                     : 4 * kWord + size + size * 2 / 3 * 2 * kWord;
}

/// The data that an array owns; 0 for a view of another's.
Bytes ndarray_data_bytes(Memory& memory, Address array) {
  /// PyArrayObject_fields after its head, from numpy/ndarraytypes.h. It is the same in NumPy 1 and 2.
  struct Fields {
    Address data;
    std::int32_t nd;
    Address dimensions, strides, base, descr;
    std::int32_t flags;
  };
  constexpr std::int32_t kOwnData = 4, kMostDimensions = 64;
  const auto fields = memory.read<Fields>(array + 2 * kWord);
  if (!fields || (fields->flags & kOwnData) == 0 || fields->nd < 1 || fields->nd > kMostDimensions) return 0;
  const auto dimensions = memory.read_array<std::uint64_t>(fields->dimensions, fields->nd);
  const auto strides = memory.read_array<std::uint64_t>(fields->strides, fields->nd);
  Bytes bytes = 0;
  for (std::size_t axis = 0; axis < std::min(dimensions.size(), strides.size()); ++axis)
    bytes = std::max(bytes, dimensions[axis] * strides[axis]);
  const auto* region = memory.region_at(fields->data);
  return region != nullptr && bytes <= region->end - fields->data ? bytes : 0;
}

/// Only the body and the table.
std::optional<Size> unrounded_size(Objects& objects, const Object& object) {
  const auto& head = object.head;
  const auto& type = *object.type;
  const auto& layout = objects.layout();
  const auto with_table = [&](std::uint64_t items, Bytes each) {
    return items < kMostItems ? std::optional(Size{.body = type.basic_bytes, .table = items * each}) : std::nullopt;
  };
  const auto with_items = [&](std::uint64_t items) {
    return items < kMostItems ? std::optional(Size{.body = type.basic_bytes + items * type.item_bytes}) : std::nullopt;
  };
  switch (type.kind) {
    case Kind::text: {
      const auto state = head.unicode_state();
      const auto width = state >> 2 & 7;
      const bool compact = (state & 0x20) != 0;
      const bool ascii = (state & 0x40) != 0;
      if (head.size >= kMostItems || !std::has_single_bit(width)) return std::nullopt;
      if (!compact) return with_table(head.size + 1, width);
      return Size{.body = (ascii ? layout.ascii_object_size : layout.compact_object_size) + (head.size + 1) * width};
    }
    case Kind::integer:  // the sign is that of the size, or from 3.12 in its low bits
      return with_items(layout.minor >= 12 ? head.size >> 3 : std::min(head.size, -head.size));
    case Kind::bytes:
    case Kind::tuple:
    case Kind::code:
    case Kind::type:
      return with_items(type.item_bytes == 0 ? 0 : head.size);
    case Kind::list:
      return head.size <= head.list_allocated() ? with_table(head.list_allocated(), kWord) : std::nullopt;
    case Kind::bytearray:
      if (has_bytes_in_bytearrays(layout)) return with_items(0);
      return head.size <= head.bytearray_ob_alloc() ? with_table(head.bytearray_ob_alloc(), 1) : std::nullopt;
    case Kind::set:  // eight entries fit in the set itself
      if (!std::has_single_bit(head.set_mask() + 1)) return std::nullopt;
      return with_table(head.set_mask() < 8 ? 0 : head.set_mask() + 1, 2 * kWord);
    case Kind::deque:  // in blocks of 64, each with two links
      return with_table(head.size / 64 + 1, 66 * kWord);
    case Kind::ndarray:
      return with_table(ndarray_data_bytes(objects.memory(), object.address), 1);
    case Kind::dict:
      return with_table(dict_table_bytes(objects, head), 1);
    default:
      return with_items(0);
  }
}

}  // namespace

std::optional<Size> size_of(Objects& objects, const Object& object) {
  auto size = unrounded_size(objects, object);
  if (!size) return std::nullopt;
  if (size->body + size->table > Memory::kPage) {
    // Two words that only look like a head rarely go with a size that fits.
    const auto* region = objects.memory().region_at(object.address);
    if (region == nullptr || size->body > region->end - object.address) return std::nullopt;
    // In a freed `(bytes, str)`, the length, the first item and the second read as the head of a huge bytes.
    if (object.type->kind != Kind::ndarray && objects.at(object.head.size)) return std::nullopt;
  }
  const auto& type = *object.type;
  size->block = aligned(size->body + (type.is_collected() ? 2 * kWord : 0) + (type.has_managed_dict() ? 2 * kWord : 0));
  size->table = aligned(size->table + (type.kind == Kind::other ? type.attribute_bytes : 0));
  return size;
}

bool is_part_of_instance(const Layout& layout, const Object& object) {
  return layout.minor < 11 && object.type->kind == Kind::dict && object.head.size > 0 &&
         object.head.dict_ma_values() != 0;
}

}  // namespace memscout::runtimes::cpython
