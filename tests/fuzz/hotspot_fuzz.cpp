// A JVM's heap and the metadata of its classes. The input is a list of changes to a small JVM that is sound.

#include <cstdlib>
#include <cstring>

#include "agent/base/text.h"
#include "agent/runtimes/hotspot/direct_memory.h"
#include "agent/runtimes/hotspot/survey.h"
#include "tests/support/fake_jvm.h"

using namespace memscout;
using namespace memscout::runtimes;
using namespace memscout::runtimes::hotspot;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  struct Change {
    std::uint16_t place;  ///< The top bit chooses the heap over the metadata.
    std::uint16_t value;
  };
  FakeJvm jvm(size % 2 == 0);
  jvm.define("shop/Order", {"earlier:L", "static all:L"});
  std::vector<Address> orders(40);
  for (auto& order : orders) order = jvm.make("shop/Order", kKiB);
  jvm.set(orders[1], "shop/Order", "earlier", orders[0]);
  jvm.set_static("shop/Order", "all", jvm.make_map(orders));
  for (Change change{}; size >= sizeof change; data += sizeof change, size -= sizeof change) {
    std::memcpy(&change, data, sizeof change);
    jvm.memory.put((change.place >> 15 != 0 ? FakeJvm::kHeap : FakeJvm::kMetadata) + (change.place & 0x7fffU) * 2,
                   change.value);
  }

  if (!jvm.memory.begin({.bytes = 4 * kMiB})) std::abort();
  DirectMemory::find(jvm.memory, jvm.layout);
  const auto survey = survey_heap(jvm.memory, jvm.layout).value_or(Survey{});
  for (const auto& type : survey.types) {
    if (type.name.empty() || printable(type.name) != type.name || !(type.bytes >= 0)) std::abort();
  }
  for (const auto& found : survey.holders) {
    if (printable(found.holder.path) != found.holder.path) std::abort();
  }
  return 0;
}
