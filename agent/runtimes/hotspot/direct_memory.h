#pragma once

// The JDK's own account of direct buffers: two static fields of java.nio.Bits.

#include <optional>

#include "agent/runtimes/core/gauge.h"
#include "agent/runtimes/hotspot/layout.h"

namespace memscout::runtimes::hotspot {

class DirectMemory {
 public:
  /// Nothing until the program has made its first direct buffer.
  static std::optional<DirectMemory> find(Memory& memory, const Layout& layout);

  /// Nothing if a collection is just moving the objects on the way, or ZGC has yet to mend the references to them.
  [[nodiscard]] std::optional<PoolReading> read(GaugedProcess& process) const;

 private:
  [[nodiscard]] std::uint64_t word_in_heap(GaugedProcess& process, Address address,
                                           std::size_t bytes = sizeof(Address)) const;
  [[nodiscard]] Address uncolored(std::uint64_t reference) const {
    return colors_ ? colors_->uncolored(reference) : reference;
  }

  ObjectLayout objects_;
  std::optional<ZgcColors> colors_;
  Address bits_ = 0;  ///< The class, like the next.
  Address atomic_long_ = 0;
  Address mirror_slot_ = 0;
  Offset limit_ = 0, total_ = 0, value_ = 0;
};

}  // namespace memscout::runtimes::hotspot
