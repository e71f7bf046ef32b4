#include "agent/profile/sources/insertions/insertion_ledger.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace memscout::profile::insertions {
namespace {

using runtimes::SizeWrite;

/// Each is looked up at every check, and so many tell any line's share to a few percent.
constexpr std::size_t kMostFollowed = 1024, kMostOnProbation = 256;
/// The probation goes by the third longest life, since a read that met a change now and then loses an entry.
constexpr std::size_t kLivesKept = 3;
/// For a collection that shrinks although none of the entries here has gone. It outlasts a sweep once a minute.
constexpr Seconds kProbationAtUnknownLifetime{120};
/// Fewer could be the mistakes of a few bursts, each of which can make one where it ends.
constexpr std::size_t kLeastLasting = 6;
/// Where entries are also removed, a few of those pass for lasting ones, so a lead must be clear.
constexpr double kLeastShareOfBlame = 2.0 / 3;
/// The gain is the small difference of many additions and removals, so it is rough.
constexpr std::int64_t kMostKeptPerGained = 3;
/// Where entries are ambiguous, a line that keeps none seems to keep a part of its own, but hardly so many.
constexpr double kLeastShareKept = 0.8;
/// After so many from one line alone, any other makes less than a few in a hundred.
constexpr std::size_t kLeastAdditionsOfOnlyLine = 100;

bool is_same_entry(const runtimes::Element& one, const runtimes::Element& other) {
  return one.object == other.object && one.mark == other.mark && one.place == other.place;
}

/// Whoever removes an entry has it in a register, to release it.
bool is_removed_after(const WriteRun& run, const SizeWrite* write, Address object) {
  for (const auto* last = &run.writes.back(); write != last; ++write) {
    const auto& next = *std::next(write);
    if (next.size < write->size && std::ranges::count(next.registers, object) > 0) return true;
  }
  return false;
}

}  // namespace

std::vector<runtimes::Addition> WriteRun::additions() const {
  std::vector<runtimes::Addition> found;
  auto least = UINT64_MAX;
  for (auto at = writes.size(); at-- > 0;) {
    least = std::min(least, writes[at].size);
    if (is_cut_short && at + 1 == writes.size()) continue;
    if (writes[at].size > (at == 0 ? before : writes[at - 1]).size) found.push_back({&writes[at], least});
  }
  std::ranges::reverse(found);
  return found;
}

void InsertionLedger::add(const WriteRun& run, const runtimes::InsertionReader::Elements& added,
                          Clock::time_point now) {
  note_size(run.before.size);
  for (const auto& write : run.writes) note_size(write.size);
  const auto gain = static_cast<std::int64_t>(last_size_ - run.before.size);
  gains_[run.thread] += gain;
  gain_error_ = std::hypot(gain_error_, static_cast<double>(gain));
  const auto additions = run.additions();
  for (std::size_t index = 0; index < additions.size(); ++index) {
    const auto* write = additions[index].write;
    const auto& previous = write == run.writes.data() ? run.before : *std::prev(write);
    ++all_additions_;
    ++additions_[write->stack];
    if (const auto& element = added[index]; element && !is_removed_after(run, write, element->object)) {
      keep({write->stack, element, 1, now});
      continue;
    }
    // If other threads have run in between, what they added may hide that this write removed something.
    if (write->thread_switches != previous.thread_switches) note_shrinking();
    if (may_shrink_) {
      note_removal(Seconds::zero());
    } else {
      keep({write->stack, std::nullopt, write->size - previous.size, now});
    }
  }
}

void InsertionLedger::keep(Entry entry) {
  has_ambiguous_ = has_ambiguous_ || (entry.element && entry.element->is_ambiguous);
  const auto same = std::ranges::find_if(entries_, [&](const Entry& other) {
    return entry.element && other.element && is_same_entry(*entry.element, *other.element);
  });
  if (same == entries_.end()) {
    if (entries_.size() < kMostFollowed) entries_.push_back(std::move(entry));
  } else if (!entry.element->place) {
    // It was removed and added again. In the same place it cannot have been, and was only left over in a register.
    *same = std::move(entry);
  }
}

void InsertionLedger::note_size(std::uint64_t size) {
  if (size < std::exchange(last_size_, size)) note_shrinking();
}

void InsertionLedger::note_shrinking() {
  if (!std::exchange(may_shrink_, true)) std::erase_if(entries_, [](const Entry& entry) { return !entry.element; });
}

void InsertionLedger::note_removal(Seconds lifetime) {
  longest_lives_.insert(std::ranges::upper_bound(longest_lives_, lifetime, std::greater{}), lifetime);
  longest_lives_.resize(std::min(longest_lives_.size(), kLivesKept));
}

std::vector<runtimes::Element> InsertionLedger::elements() const {
  std::vector<runtimes::Element> all;
  for (const auto& entry : entries_) {
    if (entry.element) all.push_back(*entry.element);
  }
  return all;
}

void InsertionLedger::update(const runtimes::InsertionReader::Elements& found, Clock::time_point now) {
  auto next = found.begin();
  bool has_lost_any = false;
  for (auto& entry : entries_) {
    if (!entry.element) continue;
    entry.element = *next++;
    has_ambiguous_ = has_ambiguous_ || (entry.element && entry.element->is_ambiguous);
    if (entry.element) continue;
    note_removal(now - entry.added);
    has_lost_any = true;
  }
  if (!has_lost_any) return;
  may_shrink_ = true;
  std::erase_if(entries_, [](const Entry& entry) { return !entry.element; });
}

bool InsertionLedger::has_lasted(const Entry& entry, Clock::time_point now) const {
  const auto by_lives = longest_lives_.size() == kLivesKept ? 2 * longest_lives_.back() : kProbationAtUnknownLifetime;
  return now - entry.added >= std::max(least_probation_, may_shrink_ ? by_lives : Seconds::zero());
}

bool InsertionLedger::wants_more(Clock::time_point now) const {
  const auto is_young = [&](const Entry& entry) { return !has_lasted(entry, now); };
  return entries_.size() < kMostFollowed && std::cmp_less(std::ranges::count_if(entries_, is_young), kMostOnProbation);
}

std::vector<runtimes::RawStack> InsertionLedger::lasting_stacks(Clock::time_point now) const {
  std::set<runtimes::RawStack> stacks;
  for (const auto& entry : entries_) {
    if (has_lasted(entry, now)) stacks.insert(entry.stack);
  }
  return {stacks.begin(), stacks.end()};
}

struct InsertionLedger::Tally {
  std::uint64_t count = 0;
  std::size_t lasting = 0;
  std::size_t kept = 0;  ///< With those on probation.
  std::set<Clock::time_point> bursts;
  std::set<runtimes::RawStack> raw_stacks;
  std::map<Lines, std::size_t> stacks;
};

/// For a collection from which entries are removed. `all` is the count of every line's lasting entries.
bool InsertionLedger::is_beyond_doubt(const Tally& leader, std::uint64_t all) const {
  const auto gain = std::transform_reduce(gains_.begin(), gains_.end(), std::int64_t{0}, std::plus{},
                                          [](const auto& thread) { return std::max<std::int64_t>(thread.second, 0); });
  if (static_cast<double>(leader.count) < kLeastShareOfBlame * static_cast<double>(all) ||
      static_cast<double>(leader.kept) > static_cast<double>(kMostKeptPerGained * gain) + gain_error_) {
    return false;
  }
  if (!has_ambiguous_) return true;
  std::size_t added = 0;
  for (const auto& [stack, additions] : additions_) added += leader.raw_stacks.contains(stack) ? additions : 0;
  return static_cast<double>(leader.kept) >= kLeastShareKept * static_cast<double>(added) ||
         (added == all_additions_ && added >= kLeastAdditionsOfOnlyLine);
}

InsertionLedger::Lines InsertionLedger::verdict(const std::map<runtimes::RawStack, Lines>& names,
                                                Clock::time_point now) const {
  std::map<runtimes::SourceLine, Tally> lines;  // those that cannot be named share one
  std::uint64_t all = 0;
  for (const auto& entry : entries_) {
    const auto named = names.find(entry.stack);
    const auto& stack = named != names.end() ? named->second : Lines();
    auto& tally = lines[stack.empty() ? runtimes::SourceLine() : stack.front()];
    ++tally.kept;
    tally.raw_stacks.insert(entry.stack);
    if (!has_lasted(entry, now)) continue;
    all += entry.count;
    tally.count += entry.count;
    ++tally.lasting;
    tally.bursts.insert(entry.added);
    ++tally.stacks[stack];
  }
  if (lines.empty()) return {};
  const auto& leader = std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.count; })->second;
  if (leader.lasting < kLeastLasting || leader.bursts.size() < 2) return {};
  if (may_shrink_ && !is_beyond_doubt(leader, all)) return {};
  return std::ranges::max_element(leader.stacks, {}, [](const auto& stack) { return stack.second; })->first;
}

}  // namespace memscout::profile::insertions
