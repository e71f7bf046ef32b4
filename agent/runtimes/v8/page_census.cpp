#include "agent/runtimes/v8/page_census.h"

#include <algorithm>

#include "agent/runtimes/core/type_tally.h"

namespace memscout::runtimes::v8 {
namespace {

/// In a larger heap only the start of each page is read: neighbouring objects are much alike, so many pages say more
/// than whole ones.
constexpr Bytes kCensusBytes = 24 * kMiB;
constexpr Bytes kLeastWindow = 8 * kKiB;
/// After an object of unknown size any word might start the next, and each costs a read to refute.
constexpr int kMostFalseShapesInPage = 128;
constexpr std::size_t kMostFunctions = 50'000;
constexpr Bytes kLargestBuffer = Bytes{1} << 35;

/// Calls `visit(shape, words, bytes)` for each object that starts in the first `window` bytes of a page, with as many
/// of its words as are in there. Returns how many bytes in there are in use.
template <typename Visit>
Bytes for_each_object(Objects& objects, const Page& page, Bytes window, const Visit& visit) {
  const auto room = page.objects.end - page.objects.start;
  const auto words = objects.memory().read_array<std::uint64_t>(page.objects.start, std::min(window, room) / kWord);
  const auto& types = objects.types();
  int false_shapes = 0;
  bool in_step = true;
  Bytes in_use = 0;
  for (std::size_t at = 0; at + 1 < words.size();) {
    const Shape* shape = nullptr;
    if (is_pointer(words[at])) {
      const bool may_look = in_step || false_shapes < kMostFalseShapesInPage;
      shape = may_look ? objects.shape_at(words[at]) : objects.known_shape(words[at]);
      if (shape == nullptr) ++false_shapes;
    }
    const auto bytes = shape == nullptr ? 0 : size_of(objects.layout(), *shape, words[at + 1]);
    in_step = bytes != 0 && bytes <= room - at * kWord;
    if (!in_step) {
      if (words[at++] != 0) in_use += kWord;
      continue;
    }
    const auto inside = std::span(words).subspan(at, std::min(bytes / kWord, words.size() - at));
    if (shape->type != types.free_space() && shape->type != types.filler()) {
      in_use += inside.size_bytes();
      visit(*shape, inside, bytes);
    }
    at += inside.size();
  }
  return in_use;
}

/// 0 unless it is a function; else its code, after its context is noted.
Address note_closure(const Layout& layout, const Shape& shape, std::span<const std::uint64_t> words,
                     Closures& closures) {
  const auto shared = layout.object.shared_function_info;
  if (!shape.is_function || words.size() <= shared + 1 || !is_pointer(words[shared])) return 0;
  closures.add(words[shared], words[shared + 1]);
  return words[shared];
}

}  // namespace

void Closures::add(Address shared, Address context) {
  if (contexts.size() == kMostFunctions && !contexts.contains(shared)) return;
  auto& known = contexts[shared];
  if (known.size() < kMany && std::ranges::find(known, context) == known.end()) known.push_back(context);
}

Bytes outside_bytes(const Layout& layout, const Shape& shape, std::span<const std::uint64_t> words) {
  if (shape.type == layout.types.array_buffer && words.size() > layout.object.byte_length) {
    return words[layout.object.byte_length] <= kLargestBuffer ? words[layout.object.byte_length] : 0;
  }
  // One that is internalized or whose address is not cached is Node's own source, in its file.
  constexpr std::uint16_t kExternalWide = 34, kExternalNarrow = 42;
  if (words.size() < 2 || (shape.type != kExternalWide && shape.type != kExternalNarrow)) return 0;
  return (words[1] >> 32) * (shape.type == kExternalWide ? 2 : 1);
}

PageCensus count_objects(Objects& objects, Names& names, std::span<const Page> pages, Closures& closures) {
  struct Sum {
    double bytes = 0;
    double count = 0;
  };
  const auto ordinary = static_cast<Bytes>(std::ranges::count(pages, false, &Page::is_large));
  const auto window = std::max(kCensusBytes / std::max<Bytes>(ordinary, 1), kLeastWindow);
  PageCensus census{.is_whole = window >= kHeapPage};
  TypeTally tally;
  std::unordered_map<TypeKey, Sum> in_page;
  for (const auto& page : pages) {
    const auto add = [&](const Shape& shape, std::span<const std::uint64_t> words, Bytes bytes) {
      auto type = classify(objects.types(), shape);
      if (const auto code = note_closure(objects.layout(), shape, words, closures)) type.key = code;
      // An object that the window cuts counts by the part that is inside.
      const auto share = page.is_large ? 1 : static_cast<double>(words.size_bytes()) / static_cast<double>(bytes);
      auto& sum = in_page[type.key];
      sum.bytes += share * static_cast<double>(bytes + outside_bytes(objects.layout(), shape, words));
      if (!type.is_part) sum.count += share;
    };
    in_page.clear();
    const auto in_use = for_each_object(objects, page, page.is_large ? 2 * kWord : window, add);
    const bool is_cut = !page.is_large && window < page.objects.end - page.objects.start && in_use > 0;
    tally.next_unit(page.weight * (is_cut ? static_cast<double>(page.allocated) / static_cast<double>(in_use) : 1));
    for (const auto& [key, sum] : in_page) tally.add(key, sum.bytes, sum.count);
    census.is_whole = census.is_whole && page.weight == 1;
  }
  census.types = tally.finish([&](TypeKey key) { return names.of_type(key); });
  return census;
}

void find_closures(Objects& objects, std::span<const Page> pages, Closures& closures) {
  for (const auto& page : pages) {
    for_each_object(objects, page, kHeapPage, [&](const Shape& shape, std::span<const std::uint64_t> words, Bytes) {
      note_closure(objects.layout(), shape, words, closures);
    });
  }
}

}  // namespace memscout::runtimes::v8
