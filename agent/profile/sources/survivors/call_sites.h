#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "agent/profile/sources/survivors/ledger.h"

namespace memscout::profile::survivors {

/// The places that an allocator returns to, where a breakpoint sees the block. A thread has room for only a few
/// breakpoints, so they take turns.
class CallSites {
 public:
  /// A call, seen at the allocator's entry.
  void note_call(Address site, int thread, Bytes bytes);
  void note_trial(Address site, std::uint32_t hits);
  /// The most hits that it has had in one trial.
  [[nodiscard]] std::uint32_t most_hits(Address site) const;
  /// Favours the sites that ask for the sizes of `growing` types, or have survivors of them.
  void aim(const std::set<std::string>& growing, const std::vector<Survivor>& survivors,
           const AllocatorView& allocator);

  [[nodiscard]] bool empty() const { return sites_.empty(); }
  std::vector<Address> choose(int thread, std::size_t count, std::minstd_rand& random) const;
  Exposure exposure(Address site, int thread);

 private:
  struct Site {
    std::set<Bytes> sizes;  ///< Some of them.
    std::set<int> threads;  ///< Likewise.
    std::uint64_t trial_hits = 0;
    std::uint32_t most_hits = 0;
    bool promising = false;
  };
  std::map<Address, Site> sites_;
  std::map<std::pair<Address, int>, Exposure> exposures_;
};

}  // namespace memscout::profile::survivors
