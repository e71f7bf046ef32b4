#pragma once

// What a runtime knows that lets a watchpoint on a collection's size name the line that adds to it. The method is in
// profile/sources/insertions/insertions.cpp.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes {

/// What to watch, and what to copy at each write.
struct WatchRecipe {
  Address size = 0;             ///< The word that counts the collection's entries.
  Address running_thread = 0;   ///< A pointer to the state of the one thread that may run the program's code.
  Address thread_switches = 0;  ///< A word that changes whenever that is another.
  /// From that state, the offsets of one or two pointers that lead to the innermost frame.
  Bytes to_frame = 0;
  std::optional<Bytes> then_to_frame;
  Bytes previous = 0, code = 0, instruction = 0;  ///< In a frame.

  /// For a table that is filled in order, so that its newest key can be found.
  struct Keys {
    Address table = 0;  ///< A pointer to it; 0 if there is none.
    Bytes count = 0, first = 0, stride = 0;
    Bytes hash_in_key = 0;  ///< 0 if each key has its hash before it in the table.
  } keys;
};

struct RawFrame {
  Address code = 0;
  Address instruction = 0;

  auto operator<=>(const RawFrame&) const = default;
};
using RawStack = std::vector<RawFrame>;  ///< Innermost first.

/// One entry of a collection, told apart from a later one whose object has the same address.
struct Element {
  Address object = 0;
  std::uint64_t mark = 0;  ///< Its hash, or one of its content.
  /// How many entries were ahead of it, which can only fall. Nothing in a collection that keeps no order.
  std::optional<std::uint64_t> place;
  bool is_at_front = false;   ///< It was added at the front, so those ahead of it are counted from the back.
  bool is_ambiguous = false;  ///< A later entry with the same address could have passed for it after all.
};

/// One write to the size, as a WatchRecipe has it copied.
struct SizeWrite {
  std::uint64_t size = 0;
  std::uint64_t thread_switches = 0;
  std::vector<std::uint64_t> registers;
  std::array<Element, 2> newest_keys;  ///< The first that the table has not counted yet, and the one before it.
  RawStack stack;
};

struct Addition {
  const SizeWrite* write = nullptr;
  std::uint64_t least_size = 0;  ///< The smallest that the collection has been seen to be, from that write on.
};

struct SourceLine {
  std::string function;
  std::string file;  ///< Without its folder.
  int line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

/// For one collection. It shares nothing with the HeapReader that made it, so another thread may use it.
class InsertionReader {
 public:
  /// One for each that was asked about, which is empty if the collection does not have it.
  using Elements = std::vector<std::optional<Element>>;

  virtual ~InsertionReader() = default;

  /// An error reads on from "because". The recipe is good for a moment only, since tables move.
  virtual Result<WatchRecipe> aim(Memory& memory) = 0;
  /// What each write has added. Nothing, like the next, if the collection was rebuilt while it was read.
  virtual std::optional<Elements> identify(Memory& memory, std::span<const Addition> additions) = 0;
  /// Where each is now.
  virtual std::optional<Elements> follow(Memory& memory, std::span<const Element> elements) = 0;
  /// For each stack the line to blame and then its callers, as far as the program's code has their names. Empty for
  /// one whose line is not certain.
  virtual std::vector<std::vector<SourceLine>> name(Memory& memory, std::span<const RawStack> stacks) = 0;
};

}  // namespace memscout::runtimes
