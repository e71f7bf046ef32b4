#pragma once

// Heap pages, and the objects in their slots: what each is, what it contains and how many bytes it owns.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/process/memory.h"
#include "agent/runtimes/ruby/layout.h"
#include "agent/runtimes/ruby/tables.h"

namespace memscout::runtimes::ruby {

/// ruby_value_type, from include/ruby/internal/value_type.h.
enum class Type : std::uint8_t {
  none = 0x00,
  object = 0x01,
  klass = 0x02,
  module = 0x03,
  string = 0x05,
  array = 0x07,
  hash = 0x08,
  structure = 0x09,
  data = 0x0c,
  symbol = 0x14,
  imemo = 0x1a,
  iclass = 0x1c,
  zombie = 0x1d,
};

/// imemo_type, from internal/imemo.h.
enum class Imemo : std::uint8_t { env = 0, iseq = 7 };

/// False for nil, numbers, static symbols and the other values that are not in the heap.
constexpr bool is_pointer(std::uint64_t value) { return value % kWord == 0 && value >= Memory::kPage; }

struct Page {
  Address start = 0;  ///< Of its first slot.
  Bytes slot_size = 0;
  std::uint64_t total_slots = 0;
};

struct Slot {
  Address address = 0;
  Bytes size = 0;
  std::array<std::uint64_t, 5> words{};  ///< All of the smallest slot.

  [[nodiscard]] std::uint64_t flags() const { return words[0]; }
  [[nodiscard]] Address klass() const { return words[1]; }
  [[nodiscard]] Type type() const { return static_cast<Type>(flags() & 0x1f); }
  [[nodiscard]] bool has(std::uint64_t flag) const { return (flags() & flag) != 0; }
  [[nodiscard]] bool is_in_use() const { return type() != Type::none && type() < Type::zombie; }
  [[nodiscard]] bool is_namespace() const { return type() == Type::klass || type() == Type::module; }
  [[nodiscard]] bool is(Imemo kind) const { return type() == Type::imemo && (flags() >> 12 & 0xf) == unsigned(kind); }
};

/// Values that follow each other.
struct Items {
  Address first = 0;
  std::uint64_t count = 0;
};

/// What a T_DATA object wraps.
struct Wrapped {
  std::string_view kind;  ///< The `wrap_struct_name` of its rb_data_type_t: "proc", "queue".
  Address data = 0;
};

/// For one census: it remembers pages and classes, which a collection may free or move.
class Objects {
 public:
  Objects(Memory& memory, const Layout& layout) : memory_(memory), layout_(layout) {}

  [[nodiscard]] Memory& memory() const { return memory_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// Nothing unless that heap_page and the header of its body point to each other.
  std::optional<Page> page_of(Address descriptor);
  /// Those in use that begin in `part`, which counts from the page's body.
  std::vector<Slot> slots_in(const Page& page, AddressRange part);
  /// Whether a collection has marked what is alive on a page, and has yet to free the rest.
  bool is_before_sweep(Address descriptor);
  bool is_marked(Address descriptor, const Slot& slot);
  /// Nothing unless `value` points to a slot in use, on a heap page.
  std::optional<Slot> at(std::uint64_t value);
  std::optional<Slot> at(std::uint64_t value, Type type);

  [[nodiscard]] bool is_old(const Slot& slot) const {
    return (slot.flags() & layout_.flags.promoted) == layout_.flags.promoted;
  }
  /// The class that a program would see, without singletons and included modules; 0 if there is none.
  Address real_class(Address klass);
  Address superclass(Address klass) { return real_class(memory_.pointer(klass + layout_.rclass.super)); }
  /// What the offsets in `Layout::rclass` count from.
  Address class_ext(Address klass) {
    return layout_.rclass.ptr != 0 ? memory_.pointer(klass + layout_.rclass.ptr) : klass;
  }

  /// Of a string that is no longer than a path; otherwise empty.
  std::string text_at(std::uint64_t value);
  /// Of an array or a struct.
  [[nodiscard]] Items items_of(const Slot& slot) const;
  /// The first `most` of an array.
  std::vector<std::uint64_t> items_at(std::uint64_t value, std::uint64_t most);
  /// The hidden object that owns the bytes of a string or an array which shares them; 0 for any other.
  [[nodiscard]] Address shared_root(const Slot& slot) const;
  /// Of a Set, or of a Hash that has outgrown its ar_table.
  std::optional<StTable> table_of(const Slot& slot);
  /// Of any other Hash.
  std::vector<Pair> small_hash_pairs(const Slot& slot);
  Wrapped unwrap(const Slot& slot);

  /// What it alone has got from malloc, but for an object's table of instance variables.
  Bytes owned_bytes(const Slot& slot);

 private:
  Memory& memory_;
  const Layout& layout_;
  std::unordered_map<Address, std::optional<Page>> pages_;  ///< By their bodies.
  std::unordered_map<Address, Address> real_classes_;
  std::unordered_map<Address, std::string> data_kinds_;
};

}  // namespace memscout::runtimes::ruby
