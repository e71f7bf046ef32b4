// A Go process's spans. The input is patches to a sound heap, each a place and a word.

#include <array>
#include <cstdlib>
#include <cstring>

#include "agent/runtimes/go/reader.h"
#include "tests/fuzz/damaged_heap.h"
#include "tests/support/fake_native_heaps.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout;
  using namespace memscout::runtimes;
  constexpr std::array kPlaces{FakeGo::kRecords, FakeGo::kVariables + Memory::kPage, FakeGo::kAllSpans, FakeGo::kArena};

  FakeGo process(size % 2 == 0 ? FakeGo::k122 : FakeGo::k119);
  for (const Bytes bytes : {16, 1024, 4096}) process.add_span(bytes, 0b11);
  struct [[gnu::packed]] Patch {
    std::uint8_t place, word;
    std::uint64_t flipped;
  };
  for (Patch patch{}; size >= sizeof patch; data += sizeof patch, size -= sizeof patch) {
    std::memcpy(&patch, data, sizeof patch);
    if (!process.memory.begin()) std::abort();
    const auto address = kPlaces.at(patch.place % kPlaces.size()) + patch.word * 8ULL;
    process.memory.put(address, process.memory.pointer(address) ^ patch.flipped);
  }
  read_blocks(process.memory, go::open_reader);
  return 0;
}
