#pragma once

// One collection, from census to census.
//
// A collection's count of entries is exact and has no garbage in it, so three censuses can show a leak there, where
// the bytes of a type need many. What the new entries keep alive is their number times the size of one. That size is
// the lesser of two figures, since either alone can blame an innocent:
//
// - The mean of all its entries. It is too large in a registry that has one huge entry, and gains a few small ones.
// - The rise of all that it holds, over the entries gained. It is too large where an old entry has grown meanwhile.

#include <vector>

#include "agent/heaps/growth/rise.h"
#include "agent/runtimes/core/census.h"

namespace memscout::heaps {

struct HolderGain {
  double entries = 0;
  double bytes = 0;
  double seconds = 0;  ///< Over which it was seen.

  [[nodiscard]] double per_second() const { return bytes > 0 ? bytes / seconds : 0; }
};

class HolderHistory {
 public:
  /// Of several that come with one path at one time, the largest is followed.
  void add(double time, runtimes::Holder holder);

  [[nodiscard]] const runtimes::Holder& last() const { return last_; }
  [[nodiscard]] double last_seen() const { return entries_.back().time; }
  /// Nothing unless its entries have kept rising.
  [[nodiscard]] HolderGain gain() const;

 private:
  [[nodiscard]] double entries_gained() const;
  [[nodiscard]] double bytes_of_new_entry() const;

  runtimes::Holder last_;
  std::vector<Reading> entries_;
  double base_entries_ = 0, base_bytes_ = 0;  ///< At the first census that measured it as the last did.
};

}  // namespace memscout::heaps
