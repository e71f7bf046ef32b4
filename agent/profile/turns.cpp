#include "agent/profile/turns.h"

#include <algorithm>
#include <tuple>

namespace memscout::profile {

std::set<std::string> Turns::choose(const std::vector<std::string>& suspects, Clock::time_point now) {
  // A newcomer that is among the most urgent does not wait, since it may be killed before a turn ends.
  enum Claim { kUrgentNewcomer, kInTurn, kWaiting, kTurnOver };
  std::vector<std::tuple<Claim, Clock::time_point, std::size_t>> queue;
  std::map<std::string, Standing> standings;
  for (std::size_t rank = 0; rank < suspects.size(); ++rank) {
    const auto standing = standings[suspects[rank]] = standings_[suspects[rank]];
    if (standing.active) {
      queue.emplace_back(now < after(standing.since, turn_) ? kInTurn : kTurnOver, now, rank);
    } else {
      const bool newcomer = standing.since == Clock::time_point{};
      queue.emplace_back(newcomer && rank < places_ ? kUrgentNewcomer : kWaiting, standing.since, rank);
    }
  }
  std::ranges::sort(queue);

  std::set<std::string> chosen;
  for (const auto& [claim, since, rank] : queue) {
    const bool active = chosen.size() < places_;
    if (active) chosen.insert(suspects[rank]);
    if (auto& standing = standings[suspects[rank]]; standing.active != active) standing = {active, now};
  }
  standings_ = std::move(standings);
  return chosen;
}

}  // namespace memscout::profile
