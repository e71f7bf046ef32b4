#include "agent/runtimes/hotspot/objects.h"

#include <algorithm>
#include <array>

namespace memscout::runtimes::hotspot {
namespace {

constexpr std::uint64_t kLockBits = 3;  // of the first word; both are set in an object that a collection has copied

Bytes rounded_up(Bytes bytes, Bytes unit) { return (bytes + unit - 1) / unit * unit; }

// The parts of a layout helper.
Bytes instance_bytes(const Klass& klass) { return klass.layout_helper & ~7; }
Bytes array_header_bytes(const Klass& klass) { return klass.layout_helper >> 16 & 0xff; }
Bytes element_bytes(const Klass& klass) { return Bytes{1} << (klass.layout_helper & 3); }

}  // namespace

Address class_in_header(const ObjectLayout& layout, std::uint64_t mark, std::uint64_t second_word) {
  if (!layout.classes) return second_word;
  return layout.classes->expand(layout.class_in_mark ? mark >> *layout.class_in_mark
                                                     : static_cast<std::uint32_t>(second_word));
}

bool Heap::makes_sense() {
  constexpr int kTries = 16;  // a collection may move any one of them
  int tries = 0;
  for (auto klass = classes.all().rbegin(); klass != classes.all().rend() && tries++ < kTries; ++klass) {
    const auto mirror = object_at(reference_in(klass->address, layout.classes.mirror));
    if (mirror && mirror->klass->role == Role::mirror && !mirror->klass->references.empty() &&
        class_of_mirror(mirror->address) == klass->address) {
      first_static_ = static_cast<std::uint32_t>(instance_bytes(*mirror->klass));
      return true;
    }
  }
  return false;
}

std::optional<Object> Heap::object_at(Address address) {
  if (!layout.objects.heap.contains(address) || address % layout.objects.alignment != 0) return std::nullopt;
  const auto object = read_object(view.current(address));
  return object || !view.renew_cache() ? object : read_object(view.current(address));
}

std::optional<Object> Heap::read_object(Address address) {
  const auto header_at = [this](Address start) {
    const bool fits = layout.objects.heap.contains(start) && start % layout.objects.alignment == 0;
    return fits ? view.read<std::array<std::uint64_t, 2>>(start) : std::nullopt;
  };
  auto header = header_at(address);
  if (header && (header->front() & kLockBits) == kLockBits) {
    address = header->front() & ~kLockBits;
    header = header_at(address);
  }
  if (!header) return std::nullopt;
  Object object{address, classes.describe(class_in_header(layout.objects, header->front(), header->back()))};
  if (object.klass == nullptr || object.klass->name.empty()) return std::nullopt;
  if (object.klass->is_array()) {
    object.length = view.read<std::uint32_t>(address + layout.objects.header_bytes()).value_or(0);
    if (size_of(object) > std::min(layout.objects.heap.end - address, layout.heap_limit())) return std::nullopt;
  }
  return object;
}

Address Heap::reference_at(Address slot) {
  const auto& compression = layout.objects.references;
  return compression ? compression->expand(view.read<std::uint32_t>(slot).value_or(0)) : view.wide_reference_at(slot);
}

Address Heap::element_slot(const Object& array, std::uint64_t index) const {
  return array.address + array_header_bytes(*array.klass) + index * layout.objects.reference_bytes();
}

Bytes Heap::size_of(const Object& object) {
  const auto& klass = *object.klass;
  if (klass.role == Role::mirror) {
    return view.read<std::uint16_t>(object.address + layout.objects.mirror_words).value_or(0) * sizeof(Address);
  }
  if (klass.role == Role::stack_chunk) {
    const auto words = std::max<std::int64_t>(number_in(object, klass.jdk_field("size")).value_or(0), 0);
    return instance_bytes(klass) + words * sizeof(Address);
  }
  if (!klass.is_array()) return instance_bytes(klass);
  return rounded_up(array_header_bytes(klass) + object.length * element_bytes(klass), layout.objects.alignment);
}

Bytes Heap::footprint_of(Bytes size) const {
  const auto [above, unit] = layout.heap.large_objects;
  return unit > 0 && size > above ? rounded_up(size, unit) : size;
}

Reference Heap::static_reference(const Klass& klass, std::uint32_t index) const {
  return {&klass, first_static_ + index * static_cast<std::uint32_t>(layout.objects.reference_bytes())};
}

std::optional<std::int64_t> Heap::number_in(const Object& object, const Field* field) {
  if (field != nullptr && field->type == 'I') return view.read<std::int32_t>(object.address + field->offset);
  if (field != nullptr && field->type == 'J') return view.read<std::int64_t>(object.address + field->offset);
  return std::nullopt;
}

std::optional<Object> Heap::object_in(const Object& object, const Field* field) {
  if (field == nullptr || !field->is_reference()) return std::nullopt;
  return object_at(reference_at(object.address + field->offset));
}

std::optional<std::uint64_t> Heap::entries_of(const Object& collection) {
  constexpr std::uint32_t kMostCounters = 256;
  const auto value_of = [this](const std::optional<Object>& counter) {
    return counter ? number_in(*counter, counter->klass->jdk_field("value")) : std::nullopt;
  };
  // Each such field is a number, an atomic counter, or an array of counters that share the count between threads.
  std::optional<std::uint64_t> sum;
  const auto add = [&](std::optional<std::int64_t> part) {
    if (part) sum = sum.value_or(0) + static_cast<std::uint64_t>(*part);
  };
  for (const auto& field : collection.klass->jdk_fields) {
    add(number_in(collection, &field));
    const auto inner = object_in(collection, &field);
    add(value_of(inner));
    if (!inner || !inner->klass->is_object_array()) continue;
    for (std::uint32_t index = 0; index < std::min(inner->length, kMostCounters); ++index) {
      add(value_of(object_at(reference_at(element_slot(*inner, index)))));
    }
  }
  return sum <= layout.heap_limit() ? sum : std::nullopt;
}

Bytes Heap::direct_bytes_of(const Object& buffer) {
  // A slice has no cleaner, and a mapped file has a descriptor.
  if (!object_in(buffer, buffer.klass->jdk_field("cleaner")) || object_in(buffer, buffer.klass->jdk_field("fd")))
    return 0;
  return std::max<std::int64_t>(number_in(buffer, buffer.klass->jdk_field("capacity")).value_or(0), 0);
}

AddressRange Heap::frames_in(const Object& chunk) {
  const auto field = [&](std::string_view name) { return number_in(chunk, chunk.klass->jdk_field(name)).value_or(0); };
  const auto top = field("sp"), bottom = field("bottom");
  if (top < 0 || top > bottom || bottom > field("size")) return {};
  const auto stack = chunk.address + instance_bytes(*chunk.klass);
  return {stack + top * sizeof(Address), stack + bottom * sizeof(Address)};
}

std::vector<Object> Heap::objects_in_word(std::uint64_t word) {
  const auto& compression = layout.objects.references;
  const auto expanded = [&](std::uint64_t half) {
    return compression ? compression->expand(static_cast<std::uint32_t>(half)) : 0;
  };
  std::vector<Object> objects;
  for (const auto address : {view.reference_in_stack(word), expanded(word), expanded(word >> 32)}) {
    if (const auto object = object_at(address)) objects.push_back(*object);
  }
  return objects;
}

bool Heap::is_collecting() {
  memory.forget_cached_pages();
  return memory.read<std::uint8_t>(layout.heap.is_collecting) == 1;
}

CollectionCounts Heap::collections() {
  memory.forget_cached_pages();
  return memory.read<CollectionCounts>(layout.heap.collections).value_or(CollectionCounts{});
}

}  // namespace memscout::runtimes::hotspot
