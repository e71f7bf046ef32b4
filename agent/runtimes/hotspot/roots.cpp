#include "agent/runtimes/hotspot/roots.h"

#include <algorithm>

namespace memscout::runtimes::hotspot {
namespace {

constexpr std::uint32_t kMostThreads = 4096;
constexpr std::size_t kMostStacks = 256;      // the oldest threads, which are those that run main loops
constexpr Bytes kOutermostFrames = 8 * kKiB;  // what lives long is held by a thread's first calls
constexpr std::size_t kMostRoots = 100'000;

/// The oldest first.
std::vector<Address> java_threads(Memory& memory, const ThreadLayout& layout) {
  if (layout.list) {
    const auto list = memory.pointer(*layout.list);
    const auto length = std::min(memory.read<std::uint32_t>(list + layout.list_length).value_or(0), kMostThreads);
    return memory.read_array<Address>(memory.pointer(list + layout.list_threads), length);
  }
  std::vector<Address> threads;
  for (auto thread = memory.pointer(layout.first); thread != 0 && threads.size() < kMostThreads;
       thread = memory.pointer(thread + layout.next)) {
    threads.push_back(thread);
  }
  std::ranges::reverse(threads);
  return threads;
}

/// A large collection comes late, so that it is named by way of an object that owns it, if there is one.
std::size_t rank_of(Heap& heap, const Object& object) {
  enum Rank : std::size_t { kProgramsOwn, kSmallCollection, kLargeCollection, kOther };
  constexpr std::uint64_t kManyEntries = 1000;
  if (!object.klass->is_jdk() && !object.klass->is_array()) return kProgramsOwn;
  if (!object.klass->is_collection()) return kOther;
  return heap.entries_of(object) < kManyEntries ? kSmallCollection : kLargeCollection;
}

}  // namespace

void add_static_fields(Heap& heap, const Klass& klass, std::vector<Root>& roots) {
  if (klass.static_references == 0) return;
  const auto mirror = heap.reference_in(klass.address, heap.layout.classes.mirror);
  if (heap.class_of_mirror(mirror) != klass.address) return;
  for (std::uint32_t index = 0; index < klass.static_references && roots.size() < kMostRoots; ++index) {
    const auto field = heap.static_reference(klass, index);
    if (const auto object = heap.reference_at(mirror + field.offset))
      roots.push_back({object, Step::static_field, field});
  }
}

std::vector<Root> named_roots(Heap& heap) {
  std::vector<Root> roots;
  for (const bool jdk : {false, true}) {
    // Oldest first, so that a class that is loaded later does not change the path to anything.
    for (auto klass = heap.classes.all().rbegin(); klass != heap.classes.all().rend(); ++klass) {
      if (klass->is_jdk() == jdk && !klass->loader->is_disposable) add_static_fields(heap, *klass, roots);
    }
  }
  for (const auto thread : java_threads(heap.memory, heap.layout.threads)) {
    if (const auto object = heap.reference_in(thread, heap.layout.threads.object))
      roots.push_back({object, Step::thread});
  }
  return roots;
}

std::array<std::vector<Root>, 4> local_variables(Heap& heap) {
  std::array<std::vector<Root>, 4> ranks;
  const auto consider = [&](const Object& object) {
    // A node in the middle of a list that has only been sampled would count that list again.
    if (object.klass->is_node()) return;
    auto& rank = ranks.at(rank_of(heap, object));
    if (rank.size() < kMostRoots) rank.push_back({object.address, Step::local_variable});
  };
  auto threads = java_threads(heap.memory, heap.layout.threads);
  threads.resize(std::min(threads.size(), kMostStacks));
  for (const auto thread : threads) {
    const auto base = heap.memory.pointer(thread + heap.layout.threads.stack_base);
    // The pointer is 0 while the thread runs Java code.
    const auto top = std::max(heap.memory.pointer(thread + heap.layout.threads.stack_pointer), base - kOutermostFrames);
    for (const auto word : heap.memory.read_array<std::uint64_t>(top, minus_or_zero(base, top) / sizeof(Address))) {
      std::ranges::for_each(heap.objects_in_word(word), consider);
    }
  }
  return ranks;
}

}  // namespace memscout::runtimes::hotspot
