// A Ruby process's memory. The input is also its program's source.

#include "agent/runtimes/ruby/ruby_reader.h"
#include "tests/fuzz/damaged_heap.h"
#include "tests/support/ruby_heap.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout::runtimes;
  if (size > 4096) return 0;
  RubyHeap heap;
  const auto order = heap.define_class("Order", heap.object_class);
  heap.define("Order", order);
  RubyHeap::Words orders(40);
  for (auto& item : orders) {
    item =
        heap.instance(order, {{"@note", heap.copy_of(heap.long_text(1024))}, {"@items", heap.array({heap.text("v")})}});
  }
  heap.set_variables(order, {{"@@all", heap.hash(orders)}});
  heap.set_source("Order.all(note, items)\n" + std::string(data, data + size));
  read_while_damaged(heap.memory, ruby::open_reader, {RubyHeap::kStart, heap.end()}, {data, size});
  return 0;
}
