#pragma once

// V8's heaps, one for each thread of JavaScript, and the pages that they are made of.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "agent/runtimes/v8/layout.h"

namespace memscout::runtimes::v8 {

/// The size of an ordinary page, and the alignment of all.
inline constexpr Bytes kHeapPage = 256 * kKiB;
inline constexpr std::uint32_t kYoungSpace = 1, kOldSpace = 2, kCodeSpace = 3;
/// In every space, in words.
inline constexpr Bytes kSpaceHeap = 1, kSpaceNumber = 2, kSpaceCommitted = 3, kSpaceFirstPage = 5, kSpaceLastPage = 6;

/// A page of the old generation.
struct Page {
  Address heap = 0;
  AddressRange objects;
  Bytes allocated = 0;
  bool is_large = false;  ///< It is one object.
  double weight = 1;      ///< How many it stands for in a sample.
};

/// Up to about `count` ordinary pages and as many large ones. They are the same from one call to the next as far as
/// they can be, so that what does not change adds no noise.
std::vector<Page> sample_old_pages(Memory& memory, const Layout& layout, std::size_t count);

/// The oldest pages have the program's own objects, until a collection moves some to the newest.
enum class From : std::uint8_t { oldest, newest };

/// Pages of the old space in order, after `skipped` others.
std::vector<Page> old_space_pages(Memory& memory, const Layout& layout, Address heap, From from, std::size_t count,
                                  std::size_t skipped = 0);

bool is_young(Memory& memory, const Layout& layout, Address object);

/// The start of V8's record of one heap.
class HeapRecord {
 public:
  /// Fills the words from an address, or is false.
  using ReadWords = std::function<bool(Address, std::span<std::uint64_t>)>;

  /// Nothing unless its limits are where the layout says.
  static std::optional<HeapRecord> read(const ReadWords& read_words, const Layout& layout, Address heap);
  static std::optional<HeapRecord> read(Memory& memory, const Layout& layout, Address heap);

  Address isolate = 0;
  Bytes limit = 0;                ///< Of the old generation: the process dies when a collection leaves that much.
  std::uint32_t collections = 0;  ///< Full ones.
  std::uint32_t all_collections = 0;
  std::optional<Bytes> survived;  ///< The last full one; absent before the first, and during one.
  std::vector<Address> spaces;    ///< By number.
};

}  // namespace memscout::runtimes::v8
