#include "agent/profile/sources/insertions/line_search.h"

#include <utility>

namespace memscout::profile::insertions {

LineSearch::LineSearch(std::shared_ptr<survivors::Breakpoints> breakpoints, SizeWatch::Bounds bounds, Process& process,
                       std::shared_ptr<runtimes::InsertionReader> reader, Seconds least_probation)
    : breakpoints_(std::move(breakpoints)),
      reader_(std::move(reader)),
      memory_(process.memory()),
      watch_(*breakpoints_, bounds, process.handle()),
      ledger_(least_probation) {}

bool LineSearch::has_had_its_hits() const {
  constexpr std::uint64_t kMostHitsOfASearch = 20'000;  // enough for a leak in one of a thousand additions
  return watch_.hits() >= kMostHitsOfASearch;
}

std::optional<Error> LineSearch::problem() const {
  if (watch_.makes_way_for_debugger()) return Error{"a debugger is attached to it"};
  if (has_had_its_hits()) return Error{"no one line was seen to add most of the entries that stay"};
  return problem_;
}

void LineSearch::tick(Clock::time_point now) {
  constexpr Seconds kRestAfterFailure{2};
  if (auto run = watch_.collect(); run && !run->writes.empty()) unread_ = std::move(run);
  if (!breakpoints_->take_turn(this, now) || now < next_try_) return;
  const bool wants_more = answer_.empty() && !has_had_its_hits() && ledger_.wants_more(now);
  const auto thread = wants_more ? watch_.next_thread(now) : std::nullopt;
  if (!thread && !unread_ && now < next_check_) return;
  const auto worked = memory_->look([&](Memory& memory) { return work(memory, thread, now); });
  // A thread may end at any time, and its turn with it.
  problem_ = worked || worked.error().gone() ? std::nullopt : std::optional(worked.error());
  if (problem_) next_try_ = after(now, kRestAfterFailure);
}

Result<void> LineSearch::work(Memory& memory, std::optional<int> thread, Clock::time_point now) {
  if (const auto run = std::exchange(unread_, std::nullopt)) {
    if (const auto added = reader_->identify(memory, run->additions())) ledger_.add(*run, *added, now);
  }
  if (now >= next_check_) check(memory, now);
  if (!thread || !answer_.empty()) return {};
  return reader_->aim(memory).and_then([&](const auto& recipe) { return watch_.start(*thread, recipe, memory); });
}

void LineSearch::check(Memory& memory, Clock::time_point now) {
  constexpr Seconds kBetweenFollowUps{1}, kBetweenFollowUpsOfAnAnswer{10};
  constexpr std::size_t kMostNamed = 4096;  // four times the entries that are followed
  next_check_ = after(now, kBetweenFollowUps);
  const auto found = reader_->follow(memory, ledger_.elements());
  if (!found) return;
  ledger_.update(*found, now);

  if (names_.size() > kMostNamed) names_.clear();
  auto stacks = ledger_.lasting_stacks(now);
  std::erase_if(stacks, [this](const auto& stack) { return names_.contains(stack); });
  if (!stacks.empty()) {
    auto named = reader_->name(memory, stacks);
    if (memory.spent() || memory.problem()) return;
    for (std::size_t index = 0; index < stacks.size(); ++index) names_[stacks[index]] = std::move(named[index]);
  }
  answer_ = ledger_.verdict(names_, now);
  if (!answer_.empty()) next_check_ = after(now, kBetweenFollowUpsOfAnAnswer);
}

}  // namespace memscout::profile::insertions
