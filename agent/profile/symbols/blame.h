#pragma once

// From weighed traces to named stacks.

#include <map>
#include <optional>
#include <span>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

/// The frame to name: the innermost one outside allocators and standard libraries.
std::size_t blamed_frame(std::span<const Frame> frames);

/// One leak is often a tree of objects, each made by a function of its own. Where no function has most of the bytes,
/// this moves the blame to the deepest that nearly all of them came through. A function that calls itself, as one that
/// copies or parses a tree does, only works for its caller.
/// `unnamed` is the growth that has no stack.
void blame_common_caller(std::vector<HeldStack>& stacks, Bytes unnamed = 0);

/// About how much memory it takes.
Bytes bytes_of(const HeldStack& stack);
Bytes bytes_of(const StackSet& set);

/// What one stack holds, apart by age. Memory that is merely in use for a moment is all young.
struct AgedAmount {
  std::uint64_t old = 0;
  std::uint64_t young = 0;

  /// The young part counts as far as the old part shows that this stack keeps what it takes. `young_share` is how
  /// much of the profile's time counts as young.
  [[nodiscard]] std::uint64_t still_held(double young_share) const;

  AgedAmount& operator+=(const AgedAmount& more) {
    old += more.old;
    young += more.young;
    return *this;
  }
};

class StackTally {
 public:
  enum class Traces {
    unwound,    ///< Real frames, in which inlined calls are looked up.
    complete,   ///< A runtime's own, which list inlined calls already.
    by_origin,  ///< The outermost frame is the one to blame.
  };
  explicit StackTally(Traces traces = Traces::unwound) : traces_(traces) {}

  /// Past some thousands of traces, the smallest count only towards the total.
  void add(Process& process, const Trace& trace, AgedAmount amount);

  /// Names the largest. Nothing if no stack holds anything.
  [[nodiscard]] std::optional<StackSet> finish(Seconds duration, double young_share) const;

 private:
  Traces traces_;
  std::map<std::pair<Process*, Trace>, AgedAmount> amounts_;
  std::uint64_t forgotten_ = 0;
};

}  // namespace memscout::profile
