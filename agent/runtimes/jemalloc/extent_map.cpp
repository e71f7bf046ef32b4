#include "agent/runtimes/jemalloc/extent_map.h"

#include <algorithm>
#include <functional>

#include "agent/runtimes/core/backward/variables.h"

namespace memscout::runtimes::jemalloc {
namespace {

constexpr Bytes kWord = sizeof(Address), kPage = Memory::kPage;
constexpr Bytes kLeafSpan = kGiB;
constexpr Bytes kLeafBytes = kLeafSpan / kPage * kWord;  // the root is as large
constexpr Address kAddressSpace = Address{1} << 48;

/// extent_state_t. A retained extent has been given back to the kernel.
constexpr std::uint64_t kActive = 0, kRetained = 3;

constexpr std::uint64_t bits_of(std::uint64_t word, unsigned first, unsigned count) {
  return word >> first & ((std::uint64_t{1} << count) - 1);
}

/// rtree_leaf_elm_t.
struct LeafEntry {
  static constexpr Address kEdataAlignment = 128;
  std::uint64_t bits = 0;

  [[nodiscard]] Address edata() const { return bits % kAddressSpace / kEdataAlignment * kEdataAlignment; }
  [[nodiscard]] bool slab() const { return bits_of(bits, 0, 1) != 0; }
  [[nodiscard]] std::uint64_t state() const { return bits_of(bits, 2, 3); }
  [[nodiscard]] std::uint64_t szind() const { return bits_of(bits, 48, 16); }
};

struct Edata {
  std::uint64_t e_bits;
  Address e_addr;
  std::uint64_t e_size_esn;
  std::array<std::uint64_t, 5> unread;
  std::array<std::uint64_t, 8> bitmap;

  [[nodiscard]] bool slab() const { return bits_of(e_bits, 12, 1) != 0; }
  [[nodiscard]] std::uint64_t state() const { return bits_of(e_bits, 17, 3); }
  [[nodiscard]] std::uint64_t szind() const { return bits_of(e_bits, 20, 8); }
};

/// Older versions have these fields in other bits, so an entry and its record disagree there.
std::optional<Extent> extent_of(Memory& memory, LeafEntry entry) {
  const auto edata = memory.read<Edata>(entry.edata());
  if (!edata || edata->state() != entry.state()) return std::nullopt;
  const bool is_active = edata->state() == kActive;
  if (is_active && (edata->szind() != entry.szind() || edata->slab() != entry.slab())) return std::nullopt;
  const auto start = edata->e_addr / kPage * kPage;
  const auto bytes = edata->e_size_esn / kPage * kPage;
  if (bytes == 0 || start >= kAddressSpace || bytes >= kAddressSpace) return std::nullopt;
  return Extent{.pages = {start, start + bytes},
                .first_block = edata->e_addr,
                .is_active = is_active,
                .is_slab = is_active && edata->slab(),
                .size_class = static_cast<std::uint8_t>(edata->szind()),
                .free_slots = edata->bitmap};
}

/// Calls `visit(address, word)` for the words of `range` that are not 0, until it gives false.
void each_set_word(Memory& memory, AddressRange range, const std::function<bool(Address, std::uint64_t)>& visit) {
  constexpr Bytes kBytesAtOnce = 64 * kKiB;
  for (const auto run : memory.resident_runs(range)) {
    const auto end = std::min(run.end, range.end);
    for (auto start = std::max(run.start, range.start); start < end; start += kBytesAtOnce) {
      const auto words = memory.read_array<std::uint64_t>(start, std::min(end - start, kBytesAtOnce) / kWord);
      for (std::size_t index = 0; index < words.size(); ++index) {
        if (words[index] != 0 && !visit(start + index * kWord, words[index])) return;
      }
    }
  }
}

bool may_be_leaf(const Memory& memory, Address address) {
  constexpr Bytes kCacheLine = 64;
  const auto* region = address % kCacheLine == 0 ? memory.region_at(address) : nullptr;
  return region != nullptr && region->inode == 0 && region->writable && region->end - address >= kLeafBytes;
}

/// Which GiB a leaf is for, if one of its first entries leads to a slab that lies where the entry says.
std::optional<std::uint64_t> key_of_leaf(Memory& memory, Address leaf) {
  constexpr int kEntriesTried = 64;
  std::optional<std::uint64_t> key;
  int tried = 0;
  each_set_word(memory, {leaf, leaf + kLeafBytes}, [&](Address at, std::uint64_t bits) {
    const LeafEntry entry{bits};
    const auto extent = entry.slab() && entry.szind() > 0 ? extent_of(memory, entry) : std::nullopt;
    if (extent && extent->is_slab && extent->pages.start % kLeafSpan == (at - leaf) / kWord * kPage)
      key = extent->pages.start / kLeafSpan;
    return !key && ++tried < kEntriesTried;
  });
  return key;
}

/// The root is nearly empty, so a leaf's address stands among zeros, unlike most other pointers of a program.
std::optional<Address> find_root(Memory& memory, AddressRange variables) {
  constexpr int kLeavesTried = 64;
  constexpr Bytes kEmptyStretch = 64 * kWord;
  std::optional<Address> root;
  auto last_other = variables.start;
  int tried = 0;
  each_set_word(memory, variables, [&](Address at, Address word) {
    if (!may_be_leaf(memory, word) || at - last_other < kEmptyStretch) {
      last_other = at;
      return true;
    }
    if (const auto key = key_of_leaf(memory, word)) root = at - *key * kWord;
    return !root && ++tried < kLeavesTried;
  });
  return root;
}

std::vector<Bytes> find_sizes(Memory& memory, AddressRange variables) {
  constexpr std::size_t kClassesRead = 180;  // the last is of terabytes, in any build
  constexpr Bytes kSmallest = 8;
  std::vector<Bytes> sizes;
  each_set_word(memory, variables, [&](Address at, Bytes word) {
    if (word != kSmallest || memory.pointer(at + kWord) != 2 * kSmallest) return true;
    sizes = memory.read_array<Bytes>(at, kClassesRead);
    if (std::ranges::adjacent_find(sizes, std::greater_equal{}) != sizes.end() ||
        (!sizes.empty() && sizes.back() < kGiB))
      sizes.clear();
    return sizes.empty();
  });
  return sizes;
}

void extend(std::vector<AddressRange>& ranges, AddressRange more) {
  if (ranges.empty() || ranges.back().end < more.start) ranges.push_back(more);
  ranges.back().end = std::max(ranges.back().end, more.end);
}

}  // namespace

const Region* file_of_jemalloc(const Memory& memory) {
  const auto* library = memory.library("libjemalloc");
  return library != nullptr ? library : memory.program();
}

std::optional<ExtentMap> ExtentMap::find(Memory& memory) {
  constexpr Bytes kMostSearched = 64 * kMiB;  // the kernel may join other memory to a file's variables
  auto variables = backward::Variables(memory).range_of(file_of_jemalloc(memory));
  variables.end = std::min(variables.end, variables.start + kMostSearched);
  const auto root = variables.end - variables.start < kLeafBytes ? std::nullopt : find_root(memory, variables);
  if (!root) return std::nullopt;
  ExtentMap map;
  map.root_ = *root;
  map.sizes_ = find_sizes(memory, variables);
  return map.sizes_.empty() ? std::nullopt : std::optional(std::move(map));
}

std::optional<Extent> ExtentMap::extent_at(Memory& memory, Address address) const {
  const auto leaf = address < kAddressSpace ? memory.pointer(root_ + address / kLeafSpan * kWord) : 0;
  const LeafEntry entry{leaf == 0 ? 0 : memory.pointer(leaf + address % kLeafSpan / kPage * kWord)};
  const auto extent = entry.edata() == 0 ? std::nullopt : extent_of(memory, entry);
  if (!extent || !extent->pages.contains(address)) return std::nullopt;
  return !extent->is_active || extent->size_class < sizes_.size() ? extent : std::nullopt;
}

ExtentListing ExtentMap::list(Memory& memory) const {
  constexpr std::size_t kMostListed = 500'000;  // 16 MiB in all; so many large blocks take 8 GiB at least
  ExtentListing listing;
  LeafEntry before;
  const auto add = [&](Address page, LeafEntry entry) {
    if (entry.edata() == 0 || entry.state() == kRetained) return;
    const AddressRange its_page{page, page + kPage};
    const bool is_last_page = !entry.slab() && entry.edata() == before.edata() && !listing.whole.empty();
    if (is_last_page) listing.whole.back().end = its_page.end;
    if (!is_last_page && !entry.slab()) listing.whole.push_back(its_page);
    extend(listing.ranges, entry.slab() ? its_page : listing.whole.back());
    before = entry;
  };
  each_set_word(memory, {root_, root_ + kLeafBytes}, [&](Address in_root, Address leaf) {
    const auto first_page = (in_root - root_) / kWord * kLeafSpan;
    if (!may_be_leaf(memory, leaf)) return true;
    each_set_word(memory, {leaf, leaf + kLeafBytes}, [&](Address at, std::uint64_t bits) {
      add(first_page + (at - leaf) / kWord * kPage, {bits});
      return listing.whole.size() <= kMostListed;
    });
    return true;
  });
  return std::max(listing.whole.size(), listing.ranges.size()) <= kMostListed ? listing : ExtentListing();
}

}  // namespace memscout::runtimes::jemalloc
