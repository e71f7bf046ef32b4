#pragma once

// Dicts, and the attributes of instances, which are kept much like them.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "agent/runtimes/core/insertion_reader.h"
#include "agent/runtimes/cpython/objects.h"

namespace memscout::runtimes::cpython {

struct Entry {
  Address key = 0;
  Address value = 0;
};

/// The order in which dicts and sets try the places of a hash table. Objects/dictobject.c explains it.
class ProbeSequence {
 public:
  ProbeSequence(std::uint64_t hash, std::uint64_t mask) : index_(hash & mask), perturb_(hash), mask_(mask) {}

  [[nodiscard]] std::uint64_t index() const { return index_; }
  [[nodiscard]] bool has_more() const { return probes_ < kMostProbes; }
  void advance() {
    perturb_ >>= kPerturbShift;
    index_ = (index_ * kMultiplier + 1 + perturb_) & mask_;
    ++probes_;
  }

 private:
  static constexpr unsigned kPerturbShift = 5, kMultiplier = 5;
  static constexpr unsigned kMostProbes = 64;  ///< A third of any table is empty, so none takes nearly so many.

  std::uint64_t index_, perturb_, mask_;
  unsigned probes_ = 0;
};

class Table {
 public:
  static std::optional<Table> of_dict(Objects& objects, Address dict);
  /// Nothing if it has no attributes, or only slots.
  static std::optional<Table> of_attributes(Objects& objects, const Object& instance);
  /// `values` is 0 unless they are kept apart from the keys, as those of instances are.
  static std::optional<Table> of_keys(Objects& objects, Address keys, Address values);

  /// Entries, counting those that were deleted.
  [[nodiscard]] std::uint64_t slots() const { return slots_; }
  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }
  [[nodiscard]] Bytes bytes() const { return bytes_; }
  /// Of up to `wanted` slots, evenly spread, those that are in use.
  [[nodiscard]] std::vector<Entry> sample(Memory& memory, std::uint64_t wanted) const;
  /// The value under a str key, among the first `slots`; else 0.
  [[nodiscard]] Address find(Objects& objects, std::string_view key, std::uint64_t slots = 512) const;

  // These two are for 3.11 and later.
  /// Where that very object is a key, if it has that hash.
  [[nodiscard]] std::optional<std::uint64_t> slot_of(Memory& memory, Address key, std::uint64_t hash) const;
  /// How to find its newest key. `ma_keys` is where its dict points to it.
  [[nodiscard]] WatchRecipe::Keys recipe(Address ma_keys) const;

 private:
  [[nodiscard]] Entry entry(Memory& memory, std::uint64_t slot) const;

  Address keys_ = 0;
  std::uint64_t index_mask_ = 0;
  Bytes index_bytes_ = 0;  ///< Of each.
  Address first_key_ = 0;
  Address values_ = 0;
  Bytes entry_bytes_ = 0;
  std::uint64_t slots_ = 0;
  std::uint64_t capacity_ = 0;
  Bytes bytes_ = 0;
};

/// What an instance's attributes take beside the instance, given its class's shared keys.
Bytes attribute_bytes(Objects& objects, Address shared_keys);

}  // namespace memscout::runtimes::cpython
