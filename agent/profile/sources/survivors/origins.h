#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "agent/profile/sources/survivors/ledger.h"

namespace memscout::profile::survivors {

/// The stacks that a process allocates from. Few of them make most hits, so each is unwound once and then recognised
/// by its return addresses.
class Origins {
 public:
  /// Null if there is no room for another. The result lasts as long as this does.
  Origin* find(Process& process, const breakpoint_hit& hit, std::span<const std::uint64_t> stack);

 private:
  struct Shape {
    std::vector<std::pair<std::size_t, Address>> return_addresses;  ///< With their places in the stack.
    Origin* origin = nullptr;
  };
  std::map<Trace, Origin> origins_;
  std::size_t shape_count_ = 0;
  std::map<Address, std::vector<Shape>> shapes_;  ///< By call site.
};

}  // namespace memscout::profile::survivors
