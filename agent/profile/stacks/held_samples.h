#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "agent/profile/arch/unwinder.h"
#include "bpf/stack_event.h"

namespace memscout::profile {

/// A sampled page, region, thread or allocation.
struct HeldSample {
  Clock::time_point born;
  std::uint64_t amount = 0;  ///< Its own bytes, or 1 for a thread. 0 until it has been seen to be held.
  unsigned shift = 0;        ///< It stands for 2^shift like it.
  /// Most samples are freed within moments, so a stack is unwound only once it has outlived those.
  std::unique_ptr<StackCopy> stack;
  Trace trace;
  MappingKind mapping = MappingKind::anonymous;
  std::string path;  ///< Of the file that a page maps, or that a descriptor is.

  [[nodiscard]] std::uint64_t weight() const { return amount << shift; }
};

/// One process's samples, each under the latest stack that touched its subject.
class HeldSamples {
 public:
  /// By page, region, thread id or address.
  using Samples = std::map<std::uint64_t, HeldSample>;

  /// `stack` is null for an event that has none.
  void record(const stack_event& event, std::unique_ptr<StackCopy> stack);

  /// Keeps, of the samples born since `since`, those that a rate of one in 2^shift would have taken. The others would
  /// keep their stack when other code takes their page, since that fault is no longer seen.
  void thin(stack_stream stream, int pid, unsigned shift, Clock::time_point since);

  /// Whether a region, of which `new_bytes` are held, came in as one huge page.
  [[nodiscard]] bool is_huge_page(std::uint64_t region, Bytes new_bytes) const;
  /// A huge page has no samples of its own pages.
  void drop_pages_of(std::uint64_t region);

  [[nodiscard]] Samples& samples(stack_stream stream) { return streams_.at(stream); }
  [[nodiscard]] const Samples& samples(stack_stream stream) const { return streams_.at(stream); }

 private:
  std::array<Samples, STREAM_COUNT> streams_;
};

/// Chooses how sparsely one stream of one target is sampled.
class SamplingRate {
 public:
  explicit SamplingRate(unsigned least_shift) : least_(least_shift), shift_(least_shift) {}

  /// Counts an event that was taken at one in 2^shift. True if the rate has had to halve.
  bool count(unsigned shift, std::uint64_t budget_per_second);
  /// To be called about once a second: goes back towards the finest rate while there is room.
  void relax(std::uint64_t budget_per_second);
  /// Halves the finest rate for good, because the samples that are held have become many.
  void coarsen();

  [[nodiscard]] unsigned shift() const { return shift_; }
  [[nodiscard]] unsigned least_shift() const { return least_; }

 private:
  unsigned least_;
  unsigned shift_;
  std::uint64_t events_ = 0;
};

}  // namespace memscout::profile
