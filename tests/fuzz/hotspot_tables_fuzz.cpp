// What a JVM says of itself: the input is read as its counters, and as the tables that describe its structures.

#include <cstdlib>

#include "agent/runtimes/hotspot/counters.h"
#include "agent/runtimes/hotspot/hotspot_reader.h"
#include "tests/support/fake_memory.h"

using namespace memscout;
using namespace memscout::runtimes;
using namespace memscout::runtimes::hotspot;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto input = std::as_bytes(std::span(data, size));
  CounterHistory history;
  for (const auto block : {input, input.subspan(size / 2), input}) {
    const auto counters = PerfData::parse(block);
    if (!counters) continue;
    const auto reading = history.read(*counters, JvmOptions::from_arguments(*counters), std::nullopt);
    if (reading && reading->touched->least > reading->touched->most) std::abort();
  }

  constexpr Address kLibrary = 0x10000;
  FakeMemory memory;
  memory.map(kLibrary, kMiB, "/libjvm.so");
  memory.put_bytes(kLibrary, data, std::min<std::size_t>(size, kMiB));
  auto& symbols = memory.symbols_by_file["/libjvm.so"];
  for (const std::string table : {"Struct", "Type", "IntConstant", "LongConstant"}) {
    for (const char* part : {"s", "EntryArrayStride", "EntryTypeNameOffset", "EntryFieldNameOffset", "EntryNameOffset",
                             "EntryAddressOffset"}) {
      symbols.emplace("gHotSpotVM" + table + part, kLibrary + symbols.size() * sizeof(Address));
    }
  }
  if (!memory.begin({.bytes = kMiB})) std::abort();
  if (const auto reader = open_reader(memory)) std::ignore = (*reader)->take_census(memory);
  return 0;
}
