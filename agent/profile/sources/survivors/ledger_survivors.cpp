// A block that looks as it did may still be another's, where two functions fill their blocks alike. So a survivor is
// believed only on proof of its own, or on the record of its origin.

#include <map>
#include <set>
#include <string_view>

#include "agent/profile/sources/survivors/ledger.h"

namespace memscout::profile::survivors {
namespace {

/// What became of one origin's blocks.
struct Record {
  const Origin* origin = nullptr;
  std::uint64_t held = 0;
  std::size_t old_samples = 0;

  [[nodiscard]] bool is_rare(std::uint64_t deaths, double most_share) const {
    return static_cast<double>(deaths) <= most_share * static_cast<double>(deaths + held);
  }
  /// Its blocks are next to never seen to go.
  [[nodiscard]] bool keeps_all() const {
    constexpr double kMostShare = 0.03;  // a few are rewritten by their owner
    return is_rare(origin->freed_in_burst + origin->gone_later, kMostShare);
  }
  /// Those that go, go soon: what outlives that was left behind, as on an error path.
  [[nodiscard]] bool frees_soon_or_never() const {
    constexpr double kMostShare = 0.05;
    return is_rare(origin->gone_later, kMostShare);
  }
  /// Other threads free its blocks, so one may have changed hands before its words were copied.
  [[nodiscard]] bool hands_blocks_over() const {
    constexpr double kMostShare = 0.1;
    return !is_rare(origin->freed_elsewhere, kMostShare);
  }
};

}  // namespace

std::vector<Survivor> Ledger::survivors(Seconds age) const {
  constexpr std::size_t kLeastForARecord = 4;
  // A block's words are its own if its address had no time to change hands before they were copied.
  constexpr Seconds kSoonerThanACollection{0.01};
  constexpr Seconds kWithinOneSpell{0.0003};  // while its thread sleeps, another may free the block and take its place
  std::map<const Origin*, Record> records;
  std::vector<const Sample*> old;
  for (const auto& [block, sample] : samples_) {
    if (!sample.confirmed) continue;
    auto& record = records.try_emplace(sample.origin, Record{sample.origin}).first->second;
    record.held += sample.origin->thinning;
    if (sample.checked - sample.born.time < age) continue;
    ++record.old_samples;
    old.push_back(&sample);
  }
  std::set<std::string_view> types_with_a_allocator;
  for (const auto* sample : old) {
    const auto& record = records[sample->origin];
    if (record.keeps_all() && record.old_samples >= kLeastForARecord) types_with_a_allocator.insert(sample->type);
  }

  std::vector<Survivor> believed;
  for (const auto* sample : old) {
    const auto& origin = *sample->origin;
    const auto& record = records[&origin];
    const bool words_are_its_own = sample->first_collection
                                       ? sample->age_of_words < kSoonerThanACollection
                                       : sample->age_of_words < kWithinOneSpell && !record.hands_blocks_over();
    const bool proven = sample->unbroken || (words_are_its_own && sample->telling.any());
    const bool left_behind = record.frees_soon_or_never() && sample->hits_watched > 2 * origin.longest_life &&
                             !types_with_a_allocator.contains(sample->type);
    if (!proven && !record.keeps_all() && !left_behind) continue;
    const auto bytes = static_cast<double>(sample->bytes * origin.thinning);
    believed.push_back({&origin, sample->type, bytes / sample->exposure->count()});
  }
  return believed;
}

}  // namespace memscout::profile::survivors
