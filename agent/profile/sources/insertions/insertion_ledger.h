#pragma once

// Which of the entries that were seen being added to a collection have stayed, and whose they are.
//
//   size   line                          a while later
//   1001   7: pending[key] = request     gone
//   1000   9: del pending[key]
//   1001   12: pending[token] = user     still there    so line 12 is blamed, however often line 7 runs
//
// An entry counts once it has outlasted a probation, which grows with the lifetimes of those that did go. Entries
// that live longer still would be taken for a leak, so the blamed line must also keep no more than the collection
// gained meanwhile. Where removed entries may pass for kept ones, it must keep nearly all that it adds, or be the only
// line that adds any.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "agent/base/real_clock.h"
#include "agent/runtimes/core/insertion_reader.h"

namespace memscout::profile::insertions {

/// The writes that one thread made in one burst, with none missing.
struct WriteRun {
  int thread = 0;
  runtimes::SizeWrite before;  ///< How things stood as the watchpoint was armed.
  std::vector<runtimes::SizeWrite> writes;
  bool is_cut_short = false;  ///< It ended by its hits, so its last write may have been undone at once.

  /// Those after which the size was larger.
  [[nodiscard]] std::vector<runtimes::Addition> additions() const;
};

class InsertionLedger {
 public:
  using Lines = std::vector<runtimes::SourceLine>;

  explicit InsertionLedger(Seconds least_probation) : least_probation_(least_probation) {}

  /// `added` has one for each of the run's `additions`.
  void add(const WriteRun& run, const runtimes::InsertionReader::Elements& added, Clock::time_point now);
  void note_size(std::uint64_t size);

  [[nodiscard]] std::vector<runtimes::Element> elements() const;
  /// `found` has one for each of `elements`.
  void update(const runtimes::InsertionReader::Elements& found, Clock::time_point now);

  /// False while it has all the entries that it can use.
  [[nodiscard]] bool wants_more(Clock::time_point now) const;
  /// Those of the entries that count.
  [[nodiscard]] std::vector<runtimes::RawStack> lasting_stacks(Clock::time_point now) const;
  /// The line to blame, with its commonest callers; empty unless one stands out.
  [[nodiscard]] Lines verdict(const std::map<runtimes::RawStack, Lines>& names, Clock::time_point now) const;

 private:
  struct Entry {
    runtimes::RawStack stack;
    /// Nothing for what `extend` has added, say. That counts only as long as nothing is ever removed.
    std::optional<runtimes::Element> element;
    std::uint64_t count = 1;
    Clock::time_point added;
  };
  struct Tally;
  [[nodiscard]] bool is_beyond_doubt(const Tally& leader, std::uint64_t all) const;
  void keep(Entry entry);
  void note_removal(Seconds lifetime);
  void note_shrinking();
  [[nodiscard]] bool has_lasted(const Entry& entry, Clock::time_point now) const;

  Seconds least_probation_;
  std::vector<Entry> entries_;
  std::vector<Seconds> longest_lives_;                   ///< Of the entries that have gone, the longest first.
  std::map<int, std::int64_t> gains_;                    ///< Of the size, during each thread's bursts.
  std::map<runtimes::RawStack, std::size_t> additions_;  ///< Whether they stayed or not.
  std::size_t all_additions_ = 0;
  double gain_error_ = 0;  ///< The standard error of all gains. It is large where entries come and go in batches.
  bool has_ambiguous_ = false;
  std::uint64_t last_size_ = 0;
  bool may_shrink_ = false;
};

}  // namespace memscout::profile::insertions
