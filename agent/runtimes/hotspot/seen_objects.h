#pragma once

#include <bitset>
#include <unordered_map>

#include "agent/process/memory.h"

namespace memscout::runtimes::hotspot {

/// A set of objects' addresses, as a bit for each word of the pages that have any.
class SeenObjects {
 public:
  [[nodiscard]] bool contains(Address object) const {
    const auto page = pages_.find(object / Memory::kPage);
    return page != pages_.end() && page->second[word_of(object)];
  }

  /// False if it was there already.
  bool insert(Address object) {
    auto bit = pages_[object / Memory::kPage][word_of(object)];
    if (bit) return false;
    bit = true;
    return true;
  }

 private:
  static std::size_t word_of(Address object) { return object % Memory::kPage / sizeof(Address); }

  std::unordered_map<Address, std::bitset<Memory::kPage / sizeof(Address)>> pages_;
};

}  // namespace memscout::runtimes::hotspot
