// A Node process's memory. The input is also its program's source.

#include "agent/runtimes/v8/node_reader.h"
#include "tests/fuzz/damaged_heap.h"
#include "tests/support/node_heap.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout::runtimes;
  if (size > 4096) return 0;
  NodeHeap heap;
  const auto order = heap.shape_of("Order", {"items", "note"});
  // With the instance types of a Map and of an ArrayBuffer, for the damage to complete.
  const auto map = heap.instance(heap.shape_of("Map", {}, 2110, 1), {0});
  const auto buffer = heap.instance(heap.shape_of("ArrayBuffer", {}, 2062, 2), {0, 20'000});
  std::vector<std::uint64_t> orders(32);
  const std::string note(1024, 'v');  // so that the array is large enough to count as a holder
  for (auto& item : orders) item = heap.instance(order, {heap.array({map, buffer}), heap.text(note)});
  const auto store = heap.instance(heap.shape_of("", {"orders"}), {heap.array(orders)});
  heap.memory.files["/shop.js"] = "";
  heap.set_script("/shop.js", "store.orders.items(Order);" + std::string(data, data + size), {{"store", store}});
  read_while_damaged(heap.memory, v8::open_reader, {NodeHeap::kPage, NodeHeap::kPage + heap.used()}, {data, size});
  return 0;
}
