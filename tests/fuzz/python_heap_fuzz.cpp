// A Python process's memory.

#include "agent/runtimes/cpython/python_reader.h"
#include "tests/fuzz/damaged_heap.h"
#include "tests/support/python_heap.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout::runtimes;
  PythonHeap heap(128 * memscout::kKiB);
  const auto items = heap.name("items");
  const auto order = heap.make_class("shop", "Order", {items, heap.name("note")});
  PythonHeap::Entries orders;
  for (int index = 0; index < 48; ++index) {
    orders.emplace_back(heap.text("key"), heap.instance(order, {heap.list({heap.bytes(200)}), heap.tuple({items})}));
  }
  heap.set_module("shop", size % 2 == 0 ? "orders[key] = Order(items)" : "",
                  {{heap.name("orders"), heap.dict(orders)},
                   {heap.name("Order"), order},
                   {heap.name("add"), heap.function({items})}});
  read_while_damaged(heap.memory, cpython::open_reader, {PythonHeap::kStart, PythonHeap::kStart + heap.used()},
                     {data, size});
  return 0;
}
