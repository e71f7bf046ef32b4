#include "agent/runtimes/cpython/members.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string_view>

#include "agent/runtimes/cpython/sizes.h"

namespace memscout::runtimes::cpython {
namespace {

/// An entry moves toward the start as those ahead of it go. It is looked for this far: just after it came, and later.
constexpr std::uint64_t kMostStepsAtFirst = 256, kMostStepsLater = 4096;
constexpr std::uint64_t kDequeBlockItems = 64;  // BLOCKLEN, in Modules/_collectionsmodule.c
/// Each block of a deque takes a read. An entry that is deeper has outlasted 65,000 others.
constexpr std::uint64_t kMostDequeBlocks = 1024;

/// Of an object's type and first bytes. Nothing for one that is shared, like None, which any register may point to.
std::optional<std::uint64_t> mark_of(Objects& objects, Address address) {
  constexpr std::uint64_t kMostOwners = 64;
  constexpr Bytes kMarkedBytes = 128;
  const auto object = objects.at(address);
  const auto size = object ? size_of(objects, *object) : std::nullopt;
  if (!size || object->head.references > kMostOwners) return std::nullopt;
  // Other kinds change as they are used, and these keep their hashes before their content once those are asked for.
  const auto kind = object->type->kind;
  const auto start = kind == Kind::text    ? objects.layout().ascii_object_size
                     : kind == Kind::bytes ? 4 * kWord
                     : kind == Kind::tuple ? objects.layout().tuple_ob_item
                                           : size->body;
  const auto content =
      objects.memory().read_array<char>(address + start, std::min(minus_or_zero(size->body, start), kMarkedBytes));
  return object->type->address ^ size->body ^ std::hash<std::string_view>()({content.data(), content.size()});
}

Address table_of(const Object& collection) {
  switch (collection.type->kind) {
    case Kind::dict:
      return collection.head.dict_ma_keys();
    case Kind::set:
      return collection.head.set_table();
    case Kind::list:
      return collection.head.list_ob_item();
    default:
      return 0;
  }
}

}  // namespace

Members::Members(Objects& objects, const Object& collection)
    : objects_(objects), collection_(collection), table_(Table::of_dict(objects, collection.address)) {}

bool Members::has_moved() {
  objects_.memory().forget_cached_pages();
  const auto now = objects_.at(collection_.address, collection_.type->kind);
  return !now || table_of(*now) != table_of(collection_);
}

std::optional<Element> Members::added_by(const Addition& addition) {
  const auto& registers = addition.write->registers;
  const auto kind = collection_.type->kind;
  if (kind == Kind::dict) {
    const auto& [uncounted, counted] = addition.write->newest_keys;
    const auto& key = uncounted.object != 0 ? uncounted : counted;
    return std::ranges::count(registers, key.object) > 0 ? in_dict(key) : std::nullopt;
  }
  if (kind == Kind::set) {
    for (const auto hash : registers) {
      if (const auto found = in_set(hash, registers)) return found;
    }
    return std::nullopt;
  }
  if (addition.least_size == 0) return std::nullopt;
  const auto at_back = in_sequence(addition.least_size - 1, false, kMostStepsAtFirst, registers);
  if (at_back || kind != Kind::deque) return at_back;
  return in_sequence(addition.least_size - 1, true, kMostStepsAtFirst, registers);
}

std::optional<Element> Members::find_again(const Element& element) {
  const auto kind = collection_.type->kind;
  if (kind == Kind::dict) return in_dict(element);
  if (kind == Kind::set) return in_set(element.mark, {&element.object, 1});
  const auto place = element.place.value_or(0);
  if (kind == Kind::deque &&
      collection_.head.size > place + (kMostDequeBlocks - 2) * kDequeBlockItems - kMostStepsLater)
    return element;
  const auto found = in_sequence(place, element.is_at_front, kMostStepsLater, {&element.object, 1});
  return found && found->mark == element.mark ? found : std::nullopt;
}

std::optional<Element> Members::in_dict(const Element& key) {
  const auto slot = table_ ? table_->slot_of(objects_.memory(), key.object, key.mark) : std::nullopt;
  if (!slot || slot > key.place) return std::nullopt;
  return Element{key.object, key.mark, slot};
}

/// It probes as set_lookkey does, in Objects/setobject.c.
std::optional<Element> Members::in_set(std::uint64_t hash, std::span<const Address> candidates) {
  constexpr std::uint64_t kLinearProbes = 9;
  constexpr int kPointerHashShift = 4;  // _Py_HashPointer, for an object that has no hash of its own
  struct SetEntry {
    Address key;
    std::uint64_t hash;
  };
  const auto& head = collection_.head;
  for (ProbeSequence probes(hash, head.set_mask()); probes.has_more(); probes.advance()) {
    const auto first = probes.index();
    for (auto at = first; at <= (first + kLinearProbes <= head.set_mask() ? first + kLinearProbes : first); ++at) {
      const auto entry = objects_.memory().read<SetEntry>(head.set_table() + at * sizeof(SetEntry));
      if (!entry || entry->key == 0) return std::nullopt;
      if (entry->hash != hash || std::ranges::count(candidates, entry->key) == 0) continue;
      return Element{
          .object = entry->key, .mark = hash, .is_ambiguous = hash == std::rotr(entry->key, kPointerHashShift)};
    }
  }
  return std::nullopt;
}

std::optional<Element> Members::in_sequence(std::uint64_t place, bool is_at_front, std::uint64_t most_steps,
                                            std::span<const Address> candidates) {
  for (auto end = std::min(place + 1, collection_.head.size); end > minus_or_zero(place + 1, most_steps); --end) {
    const auto item = item_at(end - 1, is_at_front);
    if (item == 0) break;
    const auto mark = std::ranges::count(candidates, item) > 0 ? mark_of(objects_, item) : std::nullopt;
    if (mark) return Element{item, *mark, end - 1, is_at_front, /*is_ambiguous=*/end - 1 != place};
  }
  return std::nullopt;
}

Address Members::item_at(std::uint64_t place, bool is_at_front) {
  auto& memory = objects_.memory();
  const auto& head = collection_.head;
  if (collection_.type->kind == Kind::list) return memory.pointer(head.list_ob_item() + place * kWord);

  // A deque's block is a link to the left, its items, and a link to the right.
  const auto [leftblock, rightblock, leftindex] = head.rest;
  const auto rightindex = (leftindex + head.size - 1) % kDequeBlockItems;
  const auto depth = head.size - 1 - place + (is_at_front ? leftindex : kDequeBlockItems - 1 - rightindex);
  const auto block = depth / kDequeBlockItems;
  if (block >= kMostDequeBlocks) return 0;
  auto& blocks = blocks_.at(is_at_front ? 1 : 0);
  if (blocks.empty()) blocks.push_back(is_at_front ? leftblock : rightblock);
  while (blocks.size() <= block)
    blocks.push_back(memory.pointer(blocks.back() + (is_at_front ? (1 + kDequeBlockItems) * kWord : 0)));
  const auto index = is_at_front ? depth % kDequeBlockItems : kDequeBlockItems - 1 - depth % kDequeBlockItems;
  return memory.pointer(blocks[block] + (1 + index) * kWord);
}

}  // namespace memscout::runtimes::cpython
