#pragma once

// Which of the sampled blocks are still the ones that their code allocated.
//
// A burst sees some allocations and the frees between them, and then nothing until the next. So a block that outlives
// its burst may be freed unseen, and its address given to other code:
//
//   burst:  a = malloc() in f    b = malloc() in g    free(b)  |  unseen: free(a), c = malloc() in h  |  check: a is in
//   use
//
// To tell `a` from `c`, the ledger keeps a fingerprint of each block's first bytes, and checks ever more rarely that
// the allocator has the block in use and the fingerprint still fits. It also keeps a record of each stack, its origin:
// how many of its blocks were freed in their burst, and how many went later. Where fingerprints are alike, that record
// decides.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "agent/profile/sources/survivors/allocator_view.h"

namespace memscout::profile::survivors {

/// One stack that allocates, and what became of its blocks. The counts are weighed by `thinning`.
struct Origin {
  Trace trace;
  Address site = 0;            ///< Where the allocator returns to.
  std::uint64_t thinning = 1;  ///< One of this many of its blocks is followed.
  std::size_t followed = 0;
  std::uint64_t freed_in_burst = 0;
  std::uint64_t gone_later = 0;
  std::uint64_t freed_elsewhere = 0;  ///< Of those gone later: by another thread, while its own was still watched.
  std::uint32_t longest_life = 0;     ///< In hits, of those freed in their burst.
  std::optional<Fingerprint> latest;
};

/// A place in the stream of hits.
struct HitPlace {
  std::uint32_t burst = 0;
  std::uint32_t number = 0;
  Clock::time_point time;
};

/// How long one call site of one thread has been under a breakpoint.
using Exposure = std::shared_ptr<Seconds>;

struct Survivor {
  const Origin* origin = nullptr;
  std::string type;
  double weight = 0;  ///< In proportion to the bytes a second that it stands for.
};

class Ledger {
 public:
  /// `origin` must outlive the ledger.
  void allocated(HitPlace place, Address block, Origin& origin, Exposure exposure);
  void freed(HitPlace place, Address block);
  void fingerprinted(HitPlace place, Address block, const Fingerprint& words);
  /// `cut_off`: the thread went on unwatched after `hits`, so nothing is known of its last blocks.
  void end_burst(std::uint32_t burst, std::uint32_t hits, bool cut_off);

  [[nodiscard]] bool has_checks_due(Clock::time_point now) const;
  /// Looks at the blocks that are due, the young often and the old seldom.
  void check(Memory& memory, const AllocatorView& allocator, Clock::time_point now);

  /// The blocks that have been seen to outlive `age`, less any that may be another's at the same address.
  [[nodiscard]] std::vector<Survivor> survivors(Seconds age) const;

 private:
  struct Sample {
    Origin* origin = nullptr;
    Exposure exposure;
    HitPlace born;
    std::optional<std::uint32_t> hits_watched;  ///< Known once its burst has ended.
    std::optional<Fingerprint> words;
    Seconds age_of_words = Seconds::max();  ///< Its age as they were copied, if that was in its burst.
    WordSet telling;  ///< Words that are unchanged, and differ from those of its origin's block before.
    Clock::time_point checked, due;
    Bytes bytes = 0;  ///< 0 until it has been checked.
    std::string type;
    bool confirmed = false;
    // With a collector:
    std::optional<std::uint32_t> first_collection, last_collection;
    bool unbroken = false;  ///< Seen after every collection since its birth, so its address cannot have changed hands.
  };
  using Samples = std::map<Address, Sample>;

  static void set_words(Sample& sample, const Fingerprint& words);
  bool is_still_held(Memory& memory, const AllocatorView& allocator, Address block, Sample& sample);
  bool outlives_collections(Sample& sample, const BlockState& state);
  [[nodiscard]] bool is_due(const Sample& sample, Clock::time_point now) const;
  Samples::iterator forget(Samples::iterator sample);
  void thin(Origin& origin);

  Samples samples_;
  std::optional<std::uint32_t> latest_collection_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): it only has to be unrelated to the workload
};

}  // namespace memscout::profile::survivors
