#pragma once

// Where a virtual thread is parked.
//
// Its frames lie in a StackChunk in the heap, and are unwound as in upstream's StackChunkFrameStream. The return
// address above each frame leads, by the code cache's segment map, to a blob of code:
//
// - The interpreter. The frame has its Method and a pointer into that method's bytecodes, and links to the next.
// - An nmethod. The frame's size is fixed, and the PcDesc for the address lists the methods that were inlined there.
//
// A parked thread is always at a call, where those tables are exact.

#include <map>
#include <optional>
#include <string>

#include "agent/runtimes/hotspot/class_names.h"

namespace memscout::runtimes::hotspot {

class ParkedFrames {
 public:
  ParkedFrames(Heap& heap, ClassNames& names) : heap_(heap), memory_(heap.memory), names_(names) {}

  /// The innermost frame that is not the JDK's, as "Shop.awaitReply (Shop.java:12)". Empty if the chunk has none.
  std::string place_in(const Object& chunk);

 private:
  /// What a return address says of its frame.
  struct CallSite {
    bool is_interpreted = false;
    Bytes frame_bytes = 0;  ///< Of a compiled frame.
    std::string place;
  };

  const CallSite& call_site(Address return_address);
  Address blob_at(Address address);
  Address part_of(Address nmethod, const CodePart& part);
  std::string compiled_place(Address nmethod, Address return_address);
  std::string interpreted_place(Address frame_pointer);
  const std::string& place_of(Address method, std::uint32_t bytecode_index);
  std::optional<std::uint32_t> line_of(Address const_method, std::uint32_t bytecode_index);
  std::uint16_t short_at(Address address) { return memory_.read<std::uint16_t>(address).value_or(0); }
  std::uint32_t int_at(Address address) { return memory_.read<std::uint32_t>(address).value_or(0); }

  Heap& heap_;
  Memory& memory_;
  ClassNames& names_;
  const FrameLayout layout_ = heap_.layout.frames.value_or(FrameLayout());
  std::map<Address, CallSite> call_sites_;
  std::map<std::pair<Address, std::uint32_t>, std::string> places_;
};

}  // namespace memscout::runtimes::hotspot
