#include "agent/runtimes/ruby/objects.h"

#include <algorithm>

namespace memscout::runtimes::ruby {
namespace {

constexpr Bytes kBaseSlotSize = 40, kLargestSlotSize = 640;
constexpr auto kRstringNoembed = fl_user(1), kStrNofree = fl_user(18);
constexpr auto kRarrayEmbedFlag = fl_user(1), kRhashStTableFlag = fl_user(3);
constexpr std::uint64_t kRhashArTableMaxSize = 8;
constexpr Bytes kStTableSize = 56;
/// A size beyond this is a torn read.
constexpr Bytes kMostOwnedBytes = 64 * kGiB;
/// A string doubles its capacity as it grows, and the far part of what is spare has never been touched.
constexpr Bytes kMostSpareBytes = 128 * kKiB;
/// Of each of the caches, which only a heap full of damage would fill.
constexpr std::size_t kMostRemembered = 1 << 16;

}  // namespace

std::optional<Page> Objects::page_of(Address descriptor) {
  const auto sizes = is_pointer(descriptor) ? memory_.read<std::array<std::uint16_t, 2>>(descriptor) : std::nullopt;
  if (!sizes) return std::nullopt;
  const Page page{memory_.pointer(descriptor + layout_.gc.heap_page_start), (*sizes)[0], (*sizes)[1]};
  const auto inside = page.start % layout_.gc.heap_page_align;
  const bool fits = page.slot_size % kBaseSlotSize == 0 && page.slot_size <= kLargestSlotSize &&
                    page.slot_size * page.total_slots > 0 &&
                    inside + page.slot_size * page.total_slots <= layout_.gc.heap_page_align;
  return fits && memory_.pointer(page.start - inside) == descriptor ? std::optional(page) : std::nullopt;
}

std::vector<Slot> Objects::slots_in(const Page& page, AddressRange part) {
  const auto index_at = [&](Bytes offset) {
    const auto after_start = minus_or_zero(offset, page.start % layout_.gc.heap_page_align);
    return std::min((after_start + page.slot_size - 1) / page.slot_size, page.total_slots);
  };
  const auto first = page.start + index_at(part.start) * page.slot_size;
  const auto stride = page.slot_size / kWord;
  const auto words = memory_.read_array<std::uint64_t>(first, (index_at(part.end) - index_at(part.start)) * stride);
  std::vector<Slot> slots;
  slots.reserve(words.size() / stride);
  for (std::size_t at = 0; at < words.size(); at += stride) {
    Slot slot{.address = first + at * kWord, .size = page.slot_size};
    std::copy_n(&words[at], slot.words.size(), slot.words.begin());
    if (slot.is_in_use()) slots.push_back(slot);
  }
  return slots;
}

bool Objects::is_before_sweep(Address descriptor) {
  return (memory_.read<std::uint8_t>(descriptor + layout_.gc.heap_page_flags).value_or(0) & 1) != 0;
}

bool Objects::is_marked(Address descriptor, const Slot& slot) {
  const auto bit = slot.address % layout_.gc.heap_page_align / kBaseSlotSize;
  const auto bits = memory_.read<std::uint8_t>(descriptor + layout_.gc.heap_page_mark_bits + bit / 8);
  return !bits || (*bits >> bit % 8 & 1) != 0;
}

std::optional<Slot> Objects::at(std::uint64_t value) {
  if (!is_pointer(value)) return std::nullopt;
  if (pages_.size() == kMostRemembered) pages_.clear();
  const auto [known, is_new] = pages_.try_emplace(value - value % layout_.gc.heap_page_align);
  if (is_new) known->second = page_of(memory_.pointer(known->first));
  const auto& page = known->second;
  if (!page || (value - page->start) % page->slot_size != 0 ||
      (value - page->start) / page->slot_size >= page->total_slots) {
    return std::nullopt;
  }
  const Slot slot{value, page->slot_size, memory_.read<decltype(Slot::words)>(value).value_or(Slot().words)};
  return slot.is_in_use() ? std::optional(slot) : std::nullopt;
}

std::optional<Slot> Objects::at(std::uint64_t value, Type type) {
  const auto slot = at(value);
  return slot && slot->type() == type ? slot : std::nullopt;
}

Address Objects::real_class(Address klass) {
  constexpr int kMostAncestors = 256;  // a controller in Rails includes about a hundred modules
  if (real_classes_.size() == kMostRemembered) real_classes_.clear();
  const auto [known, is_new] = real_classes_.try_emplace(klass);
  for (int step = 0; is_new && step < kMostAncestors; ++step) {
    const auto slot = at(klass);
    if (!slot || (slot->type() != Type::klass && slot->type() != Type::iclass)) break;
    if (slot->type() == Type::klass && !slot->has(layout_.flags.singleton)) return known->second = klass;
    klass = memory_.pointer(klass + layout_.rclass.super);
  }
  return known->second;
}

std::string Objects::text_at(std::uint64_t value) {
  constexpr std::uint64_t kLongestText = 1024;
  const auto slot = at(value, Type::string);
  if (!slot) return {};
  Items letters{slot->words[3], slot->words[2]};
  if (!slot->has(kRstringNoembed)) {
    letters = layout_.embeds_string_length ? Items{value + 2 * kWord, slot->flags() >> 14 & 0x1f}
                                           : Items{value + 3 * kWord, slot->words[2]};
  }
  if (letters.count > kLongestText) return {};
  const auto text = memory_.read_array<char>(letters.first, letters.count);
  return {text.begin(), text.end()};
}

Items Objects::items_of(const Slot& slot) const {
  const bool is_array = slot.type() == Type::array;
  const auto embedded = is_array ? slot.flags() >> 15 & layout_.flags.rarray_embed_len_max
                                 : slot.flags() >> 13 & layout_.flags.rstruct_embed_len_max;
  if (is_array ? slot.has(kRarrayEmbedFlag) : embedded != 0) {
    return {slot.address + 2 * kWord, std::min(embedded, slot.size / kWord - 2)};
  }
  return slot.words[2] > kMostOwnedBytes / kWord ? Items() : Items{slot.words[is_array ? 4 : 3], slot.words[2]};
}

std::vector<std::uint64_t> Objects::items_at(std::uint64_t value, std::uint64_t most) {
  const auto slot = at(value, Type::array);
  const auto items = slot ? items_of(*slot) : Items();
  return memory_.read_array<std::uint64_t>(items.first, std::min(items.count, most));
}

Address Objects::shared_root(const Slot& slot) const {
  if (!slot.has(layout_.flags.elts_shared)) return 0;
  if (slot.type() == Type::string && slot.has(kRstringNoembed)) return slot.words[4];
  return slot.type() == Type::array && !slot.has(kRarrayEmbedFlag) ? slot.words[3] : 0;
}

std::optional<StTable> Objects::table_of(const Slot& slot) {
  if (slot.type() == Type::data) {
    const auto wrapped = unwrap(slot);
    return wrapped.kind == "set" ? StTable::of_set(memory_, wrapped.data) : std::nullopt;
  }
  if (slot.type() != Type::hash || !slot.has(kRhashStTableFlag)) return std::nullopt;
  return StTable::at(memory_, layout_.embeds_hash_table ? slot.address + 3 * kWord : slot.words[2]);
}

std::vector<Pair> Objects::small_hash_pairs(const Slot& slot) {
  if (slot.has(kRhashStTableFlag)) return {};
  // A pair that was deleted is still within the bound, and has two values that are no pointers.
  const auto bound = std::min(slot.flags() >> 20 & 0xf, kRhashArTableMaxSize);
  return memory_.read_array<Pair>(layout_.embeds_hash_table ? slot.address + 4 * kWord : slot.words[2], bound);
}

Wrapped Objects::unwrap(const Slot& slot) {
  constexpr std::size_t kLongestKind = 64;
  if (slot.type() != Type::data) return {};
  // Up to 3.4, `typed_flag` follows the type and is 1, or 3 if the data is embedded. Later the type has that bit.
  const bool has_typed_flag = layout_.rtypeddata_type == 2 * kWord;
  if (has_typed_flag && (slot.words[3] | 2) != 3) return {};
  const auto type = slot.words[layout_.rtypeddata_type / kWord] & ~Address{1};
  const bool is_embedded = (slot.words[3] & (has_typed_flag ? 2 : 1)) != 0;
  if (data_kinds_.size() == kMostRemembered && !data_kinds_.contains(type)) return {};
  const auto [known, is_new] = data_kinds_.try_emplace(type);
  if (is_new) known->second = memory_.read_text(memory_.pointer(type), kLongestKind).value_or("");
  return {known->second, is_embedded ? slot.address + 4 * kWord : slot.words[4]};
}

Bytes Objects::owned_bytes(const Slot& slot) {
  const auto sound = [](std::uint64_t count, Bytes each) { return count > kMostOwnedBytes / each ? 0 : count * each; };
  if (shared_root(slot) != 0) return 0;
  switch (slot.type()) {
    case Type::string:
      if (!slot.has(kRstringNoembed) || slot.has(kStrNofree)) return 0;
      return sound(std::min(slot.words[4], slot.words[2] + kMostSpareBytes) + 1, 1);
    case Type::array:
      // A shared root has its capacity as its length, and a count of references as its capacity.
      return slot.has(kRarrayEmbedFlag) ? 0 : sound(std::max(slot.words[2], slot.words[3]), kWord);
    case Type::structure: {
      const auto items = items_of(slot);
      return items.first == slot.address + 2 * kWord ? 0 : items.count * kWord;
    }
    case Type::hash:
    case Type::data: {
      const bool points_to_table = slot.type() == Type::hash && !layout_.embeds_hash_table && slot.words[2] != 0;
      if (const auto table = table_of(slot)) return sound(table->bytes(), 1) + (points_to_table ? kStTableSize : 0);
      return points_to_table ? kRhashArTableMaxSize * sizeof(Pair) : 0;
    }
    default:
      return slot.is(Imemo::env) ? sound(static_cast<std::uint32_t>(slot.words[4]), kWord) : 0;
  }
}

}  // namespace memscout::runtimes::ruby
