#include "agent/runtimes/ruby/fields.h"

#include <algorithm>

namespace memscout::runtimes::ruby {
namespace {

/// An object with more uses them as a table, and the rest are not followed.
constexpr std::uint64_t kMostFields = 256;
constexpr auto kRobjectEmbed = fl_user(1);
constexpr std::uint64_t kRobjectEmbedLenMax = 3;  // before shapes

}  // namespace

std::vector<Pair> Fields::of(const Slot& slot) {
  if (slot.type() == Type::object) return of_object(slot);
  if (slot.is_namespace()) return of_namespace(slot);
  if (slot.type() != Type::structure) return {};
  return paired(ids_of_members(objects_.real_class(slot.klass())), objects_.items_of(slot));
}

std::uint64_t Fields::of_class(Address klass, std::string_view name) {
  const auto slot = objects_.at(klass);
  if (!slot || !slot->is_namespace()) return 0;
  for (const auto& [id, value] : of_namespace(*slot)) {
    if (symbols_.text_of(serial_of(id)) == name) return value;
  }
  return 0;
}

Bytes Fields::bytes_of(const Slot& slot) {
  if (slot.type() != Type::object) return slot.size + objects_.owned_bytes(slot);
  auto& memory = objects_.memory();
  if (shape_list_ == 0) return slot.size + (is_embedded(slot) ? 0 : static_cast<std::uint16_t>(slot.words[2]) * kWord);
  if (is_too_complex(slot)) {
    const auto table = StTable::at(memory, slot.words[2]);
    return slot.size + (table ? table->bytes() : 0);
  }
  if (is_embedded(slot)) return slot.size;
  return slot.size + memory.read<std::uint16_t>(shape_of(slot) + objects_.layout().shape.capacity).value_or(0) * kWord;
}

Address Fields::shape_of(const Slot& slot) const {
  constexpr std::uint64_t kShapeIdOffsetMask = (1 << 19) - 1;
  return shape_list_ + (slot.flags() >> 32 & kShapeIdOffsetMask) * objects_.layout().shape.size;
}

bool Fields::is_too_complex(const Slot& slot) {
  const auto& shape = objects_.layout().shape;
  if (shape.id_fl_too_complex != 0) return (slot.flags() >> 32 & shape.id_fl_too_complex) != 0;
  return objects_.memory().read<std::uint8_t>(shape_of(slot) + shape.type) == shape.obj_too_complex;
}

bool Fields::is_embedded(const Slot& slot) const {
  const auto heap = objects_.layout().flags.robject_heap;
  return heap != 0 ? !slot.has(heap) : slot.has(kRobjectEmbed);
}

std::vector<Pair> Fields::of_object(const Slot& slot) {
  const auto inside = slot.address + 2 * kWord;
  if (shape_list_ == 0) {
    const auto& ids = ids_of_index_table(objects_.real_class(slot.klass()));
    return paired(ids, is_embedded(slot)
                           ? Items{inside, kRobjectEmbedLenMax}
                           : Items{slot.words[3],
                                   std::min<std::uint64_t>(static_cast<std::uint32_t>(slot.words[2]), ids.size())});
  }
  if (is_too_complex(slot)) return in_table(slot.words[2]);
  const auto& ids = ids_of_shape(shape_of(slot));
  return paired(ids, is_embedded(slot) ? Items{inside, std::min<std::uint64_t>(ids.size(), slot.size / kWord - 2)}
                                       : Items{slot.words[2], ids.size()});
}

std::vector<Pair> Fields::of_namespace(const Slot& slot) {
  const auto& rclass = objects_.layout().rclass;
  const auto fields = objects_.memory().pointer(objects_.class_ext(slot.address) + rclass.fields);
  if (rclass.has_fields_obj) {
    const auto holder = objects_.at(fields, Type::imemo);  // which is laid out like a plain object
    return holder ? of_object(*holder) : std::vector<Pair>();
  }
  if (shape_list_ == 0 || is_too_complex(slot)) return in_table(fields);
  const auto& ids = ids_of_shape(shape_of(slot));
  return paired(ids, {fields, ids.size()});
}

std::vector<Pair> Fields::in_table(Address table) {
  const auto found = StTable::at(objects_.memory(), table);
  return found ? found->sample(objects_.memory(), kMostFields) : std::vector<Pair>();
}

std::vector<Pair> Fields::paired(const Ids& ids, Items values) {
  std::vector<Pair> pairs;
  for (const auto value :
       objects_.memory().read_array<std::uint64_t>(values.first, std::min(values.count, kMostFields))) {
    pairs.push_back({pairs.size() < ids.size() ? ids[pairs.size()] : 0, value});
  }
  return pairs;
}

const Fields::Ids& Fields::ids_of_shape(Address shape) {
  constexpr Bytes kEdgeName = 8;
  constexpr std::uint8_t kShapeIvar = 1;
  constexpr std::uint64_t kLongestLineage = 4 * kMostFields;
  const auto [known, is_new] = ids_.try_emplace(shape);
  auto& ids = known->second;
  if (!is_new) return ids;
  auto& memory = objects_.memory();
  const auto& layout = objects_.layout().shape;
  const auto count_at = [&](Address at) -> std::uint64_t {
    return memory.read<std::uint16_t>(at + layout.next_field_index).value_or(0);
  };
  ids.resize(std::min(count_at(shape), kMostFields));
  for (std::uint64_t step = 0; step < kLongestLineage; ++step) {
    const auto count = count_at(shape);
    if (count == 0) break;
    if (count <= ids.size() && memory.read<std::uint8_t>(shape + layout.type) == kShapeIvar) {
      ids[count - 1] = memory.pointer(shape + kEdgeName);
    }
    shape = shape_list_ + memory.read<std::uint32_t>(shape + layout.parent_id).value_or(0) * layout.size;
  }
  return ids;
}

const Fields::Ids& Fields::ids_of_index_table(Address klass) {
  const auto [known, is_new] = ids_.try_emplace(klass);
  auto& ids = known->second;
  if (!is_new) return ids;
  auto& memory = objects_.memory();
  // The table is the first field of rb_classext_t, and each of its values begins with the index.
  for (const auto& [id, entry] : in_table(memory.pointer(objects_.class_ext(klass)))) {
    const std::uint64_t index = memory.read<std::uint32_t>(entry).value_or(kMostFields);
    if (index >= kMostFields) continue;
    if (index >= ids.size()) ids.resize(index + 1);
    ids[index] = id;
  }
  return ids;
}

const Fields::Ids& Fields::ids_of_members(Address klass) {
  constexpr int kMostSubclassings = 8;
  const auto [known, is_new] = ids_.try_emplace(klass);
  auto& ids = known->second;
  for (int step = 0; is_new && ids.empty() && step < kMostSubclassings; ++step) {
    for (const auto member : objects_.items_at(of_class(klass, "__members__"), kMostFields)) {
      ids.push_back(id_of(symbols_.serial_of_symbol(member)));
    }
    klass = objects_.superclass(klass);
  }
  return ids;
}

}  // namespace memscout::runtimes::ruby
