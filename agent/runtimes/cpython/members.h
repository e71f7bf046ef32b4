#pragma once

// Which entry of a dict, set, list or deque a write to its size has added, and whether that is still there.
//
// The size may be written before the entry is, so the entry is looked for afterwards. It is the one that the writing
// thread had in a register:
//
// - In a dict, if that is also the newest key.
// - In a set, if its hash was in a register too.
// - In a list or a deque, if it is no further from the start than the collection has been long ever since.
//
// Python gives a freed object's address to the next that it makes, so an address alone would pass a removed entry off
// as the one that came after it. An Element therefore has a mark and a place as well. Those do not settle it for one
// that has moved toward the start, as a later one can too, or for one whose hash is only its address.

#include <array>
#include <optional>
#include <vector>

#include "agent/runtimes/core/insertion_reader.h"
#include "agent/runtimes/cpython/dicts.h"

namespace memscout::runtimes::cpython {

/// For one look at a collection.
class Members {
 public:
  Members(Objects& objects, const Object& collection);

  std::optional<Element> added_by(const Addition& addition);
  std::optional<Element> find_again(const Element& element);
  /// Whether its table has been replaced since this was made. What was found is then worth nothing.
  bool has_moved();

 private:
  std::optional<Element> in_dict(const Element& key);
  /// The key with that hash, if it is among `candidates`.
  std::optional<Element> in_set(std::uint64_t hash, std::span<const Address> candidates);
  /// The nearest of `candidates`, from `place` toward the start.
  std::optional<Element> in_sequence(std::uint64_t place, bool is_at_front, std::uint64_t most_steps,
                                     std::span<const Address> candidates);
  /// 0 if that is out of reach.
  Address item_at(std::uint64_t place, bool is_at_front);

  Objects& objects_;
  Object collection_;
  std::optional<Table> table_;
  std::array<std::vector<Address>, 2> blocks_;  ///< Of a deque: from its back, and from its front.
};

}  // namespace memscout::runtimes::cpython
