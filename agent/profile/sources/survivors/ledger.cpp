// Following the blocks. Which of them are believed is in ledger_survivors.cpp.

#include "agent/profile/sources/survivors/ledger.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace memscout::profile::survivors {

Ledger::Samples::iterator Ledger::forget(Samples::iterator sample) {
  --sample->second.origin->followed;
  return samples_.erase(sample);
}

void Ledger::thin(Origin& origin) {
  origin.thinning *= 2;
  for (auto sample = samples_.begin(); sample != samples_.end();) {
    sample = sample->second.origin == &origin && random_() % 2 == 0 ? forget(sample) : std::next(sample);
  }
}

void Ledger::allocated(HitPlace place, Address block, Origin& origin, Exposure exposure) {
  constexpr std::size_t kMostSamples = 4096;
  constexpr std::size_t kMostOfOneOrigin = 400;  // enough for a leak of many sizes to be seen in most of them
  if (const auto earlier = samples_.find(block); earlier != samples_.end()) {
    const auto& sample = earlier->second;
    const bool same_burst = sample.born.burst == place.burst;
    if (!same_burst || sample.born.number + 1 != place.number) {  // else one call, seen again as its wrapper returns
      sample.origin->gone_later += sample.origin->thinning;
      if (same_burst) sample.origin->freed_elsewhere += sample.origin->thinning;
    }
    forget(earlier);
  }
  if (origin.followed >= kMostOfOneOrigin) thin(origin);
  if (block == 0 || samples_.size() == kMostSamples || random_() % origin.thinning != 0) return;
  ++origin.followed;
  // That was read before this hit was delivered, and nearly always before it happened.
  samples_[block] = {
      .origin = &origin, .exposure = std::move(exposure), .born = place, .last_collection = latest_collection_};
}

void Ledger::freed(HitPlace place, Address block) {
  const auto found = samples_.find(block);
  if (found == samples_.end()) return;
  const auto& sample = found->second;
  auto& origin = *sample.origin;
  if (sample.born.burst == place.burst) {
    origin.freed_in_burst += origin.thinning;
    origin.longest_life = std::max(origin.longest_life, place.number - sample.born.number);
  } else {
    origin.gone_later += origin.thinning;
    if (!sample.hits_watched) origin.freed_elsewhere += origin.thinning;
  }
  forget(found);
}

void Ledger::set_words(Sample& sample, const Fingerprint& words) {
  sample.words = words;
  if (sample.origin->latest) sample.telling = telling_words(words, *sample.origin->latest);
  sample.origin->latest = words;
}

void Ledger::fingerprinted(HitPlace place, Address block, const Fingerprint& words) {
  const auto found = samples_.find(block);
  if (found == samples_.end()) return;
  auto& sample = found->second;
  if (sample.born.burst != place.burst || sample.born.number + FINGERPRINT_DELAY != place.number) return;
  set_words(sample, words);
  sample.age_of_words = place.time - sample.born.time;
}

void Ledger::end_burst(std::uint32_t burst, std::uint32_t hits, bool cut_off) {
  for (auto entry = samples_.begin(); entry != samples_.end();) {
    auto& sample = entry->second;
    if (sample.born.burst == burst) sample.hits_watched = hits - sample.born.number;
    entry = sample.born.burst == burst && cut_off && !sample.words ? forget(entry) : std::next(entry);
  }
}

bool Ledger::is_due(const Sample& sample, Clock::time_point now) const {
  if (!sample.hits_watched) return false;
  const bool judged_anew = sample.last_collection < latest_collection_ && (sample.unbroken || !sample.confirmed);
  return now >= sample.due || judged_anew;
}

bool Ledger::has_checks_due(Clock::time_point now) const {
  return std::ranges::any_of(samples_, [&](const auto& entry) { return is_due(entry.second, now); });
}

/// An object that is born during a collection is spared by it, so it takes a second one to show that it is reachable.
bool Ledger::outlives_collections(Sample& sample, const BlockState& state) {
  const auto collection = *state.collection;
  latest_collection_ = std::max(latest_collection_, state.collection);
  if (!sample.first_collection) {
    sample.first_collection = collection;
    sample.unbroken = sample.last_collection == collection;
  } else if (collection > *sample.last_collection + 1) {
    sample.unbroken = false;
  }
  sample.last_collection = collection;
  sample.confirmed = collection >= *sample.first_collection + 2;
  return collection == *sample.first_collection || state.reachable;
}

bool Ledger::is_still_held(Memory& memory, const AllocatorView& allocator, Address block, Sample& sample) {
  Fingerprint words{};
  const auto* region = memory.region_at(block);
  const auto readable = region == nullptr ? 0 : std::min(words.size(), (region->end - block) / sizeof(Address));
  if (readable == 0 || !memory.read_bytes(block, std::as_writable_bytes(std::span(words).first(readable))))
    return false;
  if (!sample.words) set_words(sample, words);
  if (sample.bytes == 0 && allocator.free_function && *sample.words != words &&
      allocator.inspect(memory, block, words) && !allocator.inspect(memory, block, *sample.words)) {
    sample.origin->freed_elsewhere += sample.origin->thinning;  // it was free already when its words were copied
    return false;
  }
  const auto state = allocator.inspect(memory, block, words);
  if (!state || (sample.bytes != 0 && state->bytes != sample.bytes)) return false;
  if (!state->collection) sample.confirmed = true;
  if (state->collection && !outlives_collections(sample, *state)) return false;

  const auto unchanged = unchanged_words(*sample.words, words, state->bytes, [&](Address word) {
    const auto* target = memory.region_at(word);
    return target != nullptr && target->writable;
  });
  if (!unchanged && !sample.unbroken) return false;
  sample.telling &= unchanged.value_or(WordSet());
  sample.bytes = state->bytes;
  if (sample.confirmed && sample.type.empty()) sample.type = allocator.type_of(memory, *state, words);
  return true;
}

void Ledger::check(Memory& memory, const AllocatorView& allocator, Clock::time_point now) {
  constexpr Seconds kYoung{2};
  constexpr Seconds kLongestGap{120};
  for (auto entry = samples_.begin(); entry != samples_.end();) {
    auto& [block, sample] = *entry;
    if (!is_due(sample, now)) {
      ++entry;
    } else if (is_still_held(memory, allocator, block, sample)) {
      const Seconds age = now - sample.born.time;
      sample.checked = now;
      sample.due = after(now, age < kYoung ? 3 * age : std::min(age / 2, kLongestGap));
      ++entry;
    } else if (memory.spent()) {
      return;
    } else {
      sample.origin->gone_later += sample.origin->thinning;
      entry = forget(entry);
    }
  }
}

}  // namespace memscout::profile::survivors
