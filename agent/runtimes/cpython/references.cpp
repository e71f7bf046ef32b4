#include "agent/runtimes/cpython/references.h"

#include <algorithm>
#include <iterator>

#include "agent/runtimes/cpython/dicts.h"
#include "agent/runtimes/cpython/page_census.h"
#include "agent/runtimes/cpython/scopes.h"
#include "agent/runtimes/cpython/sizes.h"

namespace memscout::runtimes::cpython {
namespace {

using graph::Link;

/// An instance with more attributes is used as a map.
constexpr std::uint64_t kMostAttributes = 256;
constexpr std::uint64_t kMostClassAttributes = 1024;
constexpr std::size_t kMostSlots = 64;
constexpr std::size_t kMostTableOwners = 1024;
constexpr Bytes kObBytesObject = 7 * kWord;  // in PyByteArrayObject

/// PyMemberDef.
struct Member {
  Address name;
  std::int32_t type;
  Bytes offset;
  std::int32_t flags;
  Address documentation;
};
constexpr std::int32_t kSlotMember = 16;

std::vector<Address> sample_words(Memory& memory, Address first, std::uint64_t count, Bytes stride,
                                  std::size_t wanted) {
  std::vector<Address> words;
  for (const auto index : graph::spread(count, wanted)) {
    if (const auto word = memory.pointer(first + index * stride); word != 0) words.push_back(word);
  }
  return words;
}

/// The oldest and the newest: to reach the middle would be to follow every block.
std::vector<Address> sample_deque(Memory& memory, const Object& deque, std::size_t wanted) {
  constexpr std::uint64_t kBlockItems = 64;
  const auto [left, right, first] = deque.head.rest;
  const auto last = memory.pointer(deque.address + sizeof(Head));
  if (first >= kBlockItems || last >= kBlockItems) return {};
  auto items =
      sample_words(memory, left + (1 + first) * kWord, std::min(deque.head.size, kBlockItems - first), kWord, wanted);
  if (left != right)
    std::ranges::copy(sample_words(memory, right + kWord, last + 1, kWord, wanted), std::back_inserter(items));
  return items;
}

void add_sample(const std::vector<Address>& sample, std::uint64_t entries, graph::Object& into) {
  into.entries = entries;
  for (const auto item : sample) {
    into.references.push_back(
        {item, Link::element, 0, static_cast<double>(entries) / static_cast<double>(sample.size())});
  }
}

void add_sample(const std::vector<Entry>& sample, std::uint64_t entries, graph::Object& into) {
  for (const auto part : {&Entry::value, &Entry::key}) {
    std::vector<Address> items(sample.size());
    std::ranges::transform(sample, items.begin(), part);
    add_sample(items, entries, into);
  }
}

}  // namespace

std::optional<graph::Object> References::describe(Address address, std::size_t elements) {
  if (NativeMemory::is_native(address)) return native_.describe(address);
  const auto object = objects_.at(address);
  const auto size = object ? size_of(objects_, *object) : std::nullopt;
  if (!size) return std::nullopt;
  const auto& type = *object->type;
  if (size->table >= kLargeTable && table_owners_.size() < kMostTableOwners) table_owners_.insert(address);

  graph::Object described{.type = type.address, .bytes = static_cast<double>(size->block + size->table)};
  // A module's variables are a scope of their own.
  if (type.kind == Kind::module || type.kind == Kind::code || type.kind == Kind::opaque) return described;
  if (type.kind == Kind::function) add_function(address, described);
  if (type.kind == Kind::generator) described.references = locals_of(objects_, frame_of_generator(objects_, address));
  if (const auto bytes = extension_bytes_of(type); bytes > 2 * kWord)
    native_.add_references({address + 2 * kWord, address + bytes}, described);
  constexpr Bytes kBaseOfArray = 6 * kWord;  // the array or buffer that a view keeps alive
  if (type.kind == Kind::ndarray) described.references.push_back({objects_.memory().pointer(address + kBaseOfArray)});
  add_attributes(*object, elements, described);
  add_elements(*object, elements, described);
  for (const auto& slot : slots_of(type)) {
    const auto link = slot.name == 0 ? Link::hidden : Link::slot;
    const auto value = objects_.memory().pointer(address + slot.offset);
    if (!NativeMemory::is_native(value)) described.references.push_back({value, link, slot.name});
  }
  return described;
}

void References::add_elements(const Object& object, std::size_t wanted, graph::Object& into) {
  auto& memory = objects_.memory();
  const auto& head = object.head;
  switch (object.type->kind) {
    case Kind::tuple:
      add_sample(sample_words(memory, first_item(objects_.layout(), object.address), head.size, kWord, wanted),
                 head.size, into);
      if (head.size <= kMostSlots) into.entries.reset();  // a record, which cannot grow
      break;
    case Kind::list:
      add_sample(sample_words(memory, head.list_ob_item(), head.size, kWord, wanted), head.size, into);
      break;
    case Kind::set:  // most of its table is empty
      add_sample(sample_words(memory, head.set_table(), head.set_mask() + 1, 2 * kWord, 3 * wanted), head.set_used(),
                 into);
      break;
    case Kind::deque:
      add_sample(sample_deque(memory, object, wanted), head.size, into);
      break;
    case Kind::dict:
      if (const auto table = Table::of_dict(objects_, object.address); table && head.size <= table->slots()) {
        add_sample(table->sample(memory, wanted), head.size, into);
      }
      break;
    case Kind::bytearray:
      into.entries = head.size;
      if (has_bytes_in_bytearrays(objects_.layout()))
        into.references.push_back({memory.pointer(object.address + kObBytesObject)});
      break;
    default:
      break;
  }
}

void References::add_attributes(const Object& object, std::size_t wanted, graph::Object& into) {
  const auto table = Table::of_attributes(objects_, object);
  if (!table) return;
  if (table->slots() > (object.type->kind == Kind::type ? kMostClassAttributes : kMostAttributes)) {
    into.bytes += static_cast<double>(table->bytes());
    add_sample(table->sample(objects_.memory(), wanted), table->slots(), into);
    return;
  }
  for (const auto& [name, value] : table->sample(objects_.memory(), table->slots())) {
    into.references.push_back({value, Link::field, name});
  }
}

void References::add_function(Address function, graph::Object& into) {
  auto& memory = objects_.memory();
  const auto& layout = objects_.layout();
  const auto code = memory.pointer(function + layout.function.func_code);
  const auto [defaults, keyword_defaults, closure] =
      memory.read<std::array<Address, 3>>(function + layout.function.func_defaults).value_or(std::array<Address, 3>{});
  // Both defaults and captured variables go with the last of a list of names.
  const auto add = [&](const std::vector<Address>& values, Bytes names_at, std::size_t most_names, Link link) {
    if (values.empty()) return;
    const auto names = objects_.items_at(memory.pointer(code + names_at));
    const auto end = std::min(names.size(), most_names);
    for (std::size_t index = 0; index < values.size() && values.size() <= end; ++index) {
      into.references.push_back({values[index], link, names[end - values.size() + index]});
    }
  };
  if (defaults != 0) {
    const auto arguments = memory.read<std::uint32_t>(code + layout.code.co_argcount).value_or(0);
    add(objects_.items_at(defaults), layout.code.co_localsplusnames, arguments, Link::variable);
  }
  add(objects_.items_at(closure),
      layout.code.co_freevars != 0 ? layout.code.co_freevars : layout.code.co_localsplusnames, SIZE_MAX,
      Link::captured);
  into.references.push_back({keyword_defaults, Link::hidden});
}

const std::vector<References::Slot>& References::slots_of(const Type& type) {
  const auto [found, added] = slots_.try_emplace(type.address);
  auto& slots = found->second;
  if (!added) return slots;
  // Each class says where its `__slots__` are.
  const auto* base = &type;
  for (std::size_t step = 0; step < kMostSlots && base != nullptr; ++step, base = objects_.type_at(base->base)) {
    if (!base->is_class() || objects_.plain_name(*base).find('.') != std::string::npos) break;
    for (auto at = base->members; at != 0 && slots.size() < kMostSlots; at += sizeof(Member)) {
      const auto member = objects_.memory().read<Member>(at);
      if (!member || member->name == 0 || member->type != kSlotMember) break;
      slots.push_back({member->offset, member->name});
    }
  }
  // A type written in C, such as lru_cache's, a method or a cell, does not. Any word that leads to an object counts.
  if (base == nullptr || base->kind != Kind::other) return slots;
  if (!base->is_collected() && objects_.plain_name(*base) != "functools._lru_list_elem") return slots;
  for (auto offset = 2 * kWord; offset < std::min(base->basic_bytes, kMostSlots * kWord); offset += kWord) {
    if (static_cast<std::int64_t>(offset) != base->dict_offset) slots.push_back({offset, 0});
  }
  return slots;
}

Bytes References::extension_bytes_of(const Type& type) {
  const auto [found, added] = extension_bytes_.try_emplace(type.address);
  const auto* base = added && type.kind == Kind::other ? &type : nullptr;
  for (std::size_t step = 0; step < kMostSlots && base != nullptr; ++step, base = objects_.type_at(base->base)) {
    if (!objects_.is_written_in_c(*base)) continue;
    // The interpreter's own types have no module in their names, except for pybind11's base of all.
    const auto name = objects_.plain_name(*base);
    if (name.find('.') != std::string::npos || name == "pybind11_object") found->second = base->basic_bytes;
    break;
  }
  return found->second;
}

std::string References::name_of(Link link, Address name) {
  constexpr std::uint64_t kInterned = 3;
  if (link == Link::slot) return names_.of_member(objects_.memory().read_text(name).value_or(""));
  const auto text = objects_.at(name, Kind::text);
  // The compiler interns every name, and `globals()[key] = value` does not: such a key may be a word of the code too.
  if (!text || (text->head.unicode_state() & kInterned) == 0) return {};
  return names_.of_member(objects_.text_at(name));
}

}  // namespace memscout::runtimes::cpython
