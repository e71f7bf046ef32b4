// A .NET process's memory: its collector's variables, its types, its metadata and its objects.

#include "agent/runtimes/dotnet/dotnet_reader.h"
#include "tests/fuzz/damaged_heap.h"
#include "tests/support/dotnet_heap.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout::runtimes;
  if (size > 4096) return 0;
  DotnetHeap heap;
  std::vector<memscout::Address> buffers(20);
  for (auto& buffer : buffers) buffer = heap.buffer();
  // One small collection of each way of storing entries.
  const auto make = [&heap](const std::string& type, const std::vector<std::string>& fields,
                            const std::vector<memscout::Address>& words) {
    return heap.instance(heap.define("System.Collections." + type, fields), words);
  };
  const auto node = make("Node", {"Left", "Right", "_next", "next"}, {buffers[0], buffers[1], 0, 0});
  const auto tree = make("Generic.SortedSet`1", {"root", "count"}, {node, 3});
  const auto tables = make("Tables", {"_buckets", "_countPerLock"}, {heap.array({node, 0}), heap.array({1})});
  const auto map = make("Concurrent.ConcurrentDictionary`2", {"_tables"}, {tables});
  std::vector<memscout::Address> segment(26);
  segment[0] = heap.array({node, tree});
  segment[18] = 2;  // its tail
  const auto segment_type = heap.define("Shop.Segment", {"_slots", "_nextSegment", "_headAndTail"}, 184);
  const auto queue = make("Concurrent.ConcurrentQueue`1", {"_head"}, {heap.instance(segment_type, segment)});
  const auto linked = make("Generic.LinkedList`1", {"head", "count"}, {node, 2});
  heap.define("Shop.Store", {}, 8,
              {{"List", heap.list(buffers, 32)}, {"Tree", tree}, {"Map", map}, {"Queue", queue}, {"Linked", linked}});
  read_while_damaged(heap.memory, dotnet::open_reader, {DotnetHeap::kStart, heap.end()}, {data, size});

  // The tables may also be damaged before they are first read.
  if (!heap.memory.begin()) std::abort();
  if (const auto reader = dotnet::open_reader(heap.memory); reader && *reader)
    std::ignore = (*reader)->take_census(heap.memory);
  return 0;
}
