#include "agent/runtimes/hotspot/direct_memory.h"

#include <algorithm>

#include "agent/runtimes/hotspot/objects.h"

namespace memscout::runtimes::hotspot {
namespace {

/// 0 if it cannot be read.
std::uint64_t peek(GaugedProcess& process, Address address, std::size_t bytes = sizeof(std::uint64_t)) {
  std::uint64_t word = 0;
  return process.refresh(address, std::as_writable_bytes(std::span(&word, 1)).first(bytes)) ? word : 0;
}

Offset offset_named(const std::vector<Field>& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? 0 : found->offset;
}

}  // namespace

std::optional<DirectMemory> DirectMemory::find(Memory& memory, const Layout& layout) {
  DirectMemory found;
  const ClassTable classes(memory, layout.classes);
  for (const auto& klass : classes.all()) {
    if (!klass.is_jdk() || klass.is_array()) continue;
    const auto name = read_class_name(memory, layout.classes, klass.address);
    if (name == "java.nio.Bits") found.bits_ = klass.address;
    if (name == "java.util.concurrent.atomic.AtomicLong") found.atomic_long_ = klass.address;
  }
  if (found.bits_ == 0 || found.atomic_long_ == 0) return std::nullopt;
  const auto fields = read_fields(memory, layout.classes, found.bits_);
  found.objects_ = layout.objects;
  if (layout.heap.zgc) found.colors_ = layout.heap.zgc->colors;
  found.mirror_slot_ = layout.classes.mirror.slot(memory, found.bits_);
  found.limit_ = offset_named(fields, "MAX_MEMORY");
  found.total_ = offset_named(fields, "TOTAL_CAPACITY");
  found.value_ = offset_named(read_fields(memory, layout.classes, found.atomic_long_), "value");
  if (found.limit_ == 0 || found.total_ == 0 || found.value_ == 0) return std::nullopt;
  return found;
}

std::uint64_t DirectMemory::word_in_heap(GaugedProcess& process, Address address, std::size_t bytes) const {
  auto word = peek(process, address, bytes);
  for (unsigned view = 1; word == 0 && colors_ && view < colors_->views(); ++view)
    word = peek(process, colors_->in_view(address, view), bytes);
  return word;
}

std::optional<PoolReading> DirectMemory::read(GaugedProcess& process) const {
  const auto mirror = uncolored(peek(process, mirror_slot_));
  if (!objects_.heap.contains(mirror) || word_in_heap(process, mirror + objects_.mirrored_class) != bits_)
    return std::nullopt;
  auto total = uncolored(word_in_heap(process, mirror + total_, objects_.reference_bytes()));
  if (objects_.references) total = objects_.references->expand(total);
  if (!objects_.heap.contains(total)) return std::nullopt;
  const PoolReading pool{.used = word_in_heap(process, total + value_),
                         .limit = word_in_heap(process, mirror + limit_)};
  const auto klass =
      class_in_header(objects_, word_in_heap(process, total), word_in_heap(process, total + sizeof(Address)));
  return klass == atomic_long_ && pool.limit > 0 && pool.used <= pool.limit ? std::optional(pool) : std::nullopt;
}

}  // namespace memscout::runtimes::hotspot
