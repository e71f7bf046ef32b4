#pragma once

#include <span>

#include "agent/runtimes/core/malloc/block_types.h"
#include "agent/runtimes/core/sampler.h"
#include "agent/runtimes/core/type_tally.h"
#include "agent/runtimes/glibc/arenas.h"

namespace memscout::runtimes::glibc {

/// The chunks that start in a window are counted one by one. Larger ones are too few for that.
inline constexpr Bytes kWindowBytes = 8 * kKiB;

/// What one census has counted so far. Of a large chunk only the resident part counts.
class ChunkCount {
 public:
  explicit ChunkCount(Memory& memory) : memory_(memory), types_(memory) {}

  void count_arenas(const Arenas& arenas, SteadySample& sample);
  /// The chunks that malloc maps one by one, outside its arenas.
  void count_mapped(const Arenas& arenas, SteadySample& sample);
  /// `sample` is that of the arenas.
  [[nodiscard]] Census finish(SteadySample& sample) const;

 private:
  struct Walk;
  TypeTally& tally() { return in_gained_ ? gained_tally_ : first_tally_; }
  void count_stretch(Walk& walk, const Stretch& stretch, std::span<const AddressRange> windows);
  void count_window(Walk& walk, AddressRange window);
  void find_giant(Walk& walk, AddressRange windows);
  void list(Walk& walk, const Chunk& chunk);
  void follow_large(Walk& walk, Address end, std::size_t& reads_left);
  void count_listed(const Chunk& chunk);
  void share_out_large(const Walk& walk, const Stretch& stretch);
  /// `bytes` of the chunk, in a unit of the sample that stands for `weight`.
  void add(const Chunk& chunk, double bytes, double weight, double count = 1);

  Memory& memory_;
  BlockTypes types_;
  TypeTally first_tally_, gained_tally_;  ///< For the arenas' first addresses, and for all else.
  bool in_gained_ = true;
  double used_bytes_ = 0;
  double free_bytes_ = 0;
};

}  // namespace memscout::runtimes::glibc
