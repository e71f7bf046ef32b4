#include "agent/profile/answers.h"

#include <algorithm>
#include <utility>

namespace memscout::profile {
namespace {

using namespace std::chrono_literals;

// On the detector's clock. A few more censuses make the amounts good, and show whether the answer holds.
constexpr Seconds kTimeToConfirm = 3min;
constexpr Seconds kFirstRest = 15min, kLongestRest = 2h;
/// Real time, since samples come no faster under a speedup.
constexpr Seconds kShortestSpell = 30s;
/// So many times as long while a line is sought, since a nearly idle process can afford only a burst every few seconds.
constexpr int kPatienceForLine = 5;

CgroupId cgroup_of(const Suspect& suspect) { return suspect.cgroup_ids.empty() ? 0 : suspect.cgroup_ids.front(); }

std::string answer_in(const Profile& profile) {
  if (!has_answer(profile)) return {};
  const auto& set = *leading_evidence(profile);
  if (set.kind.has_code) return leading_frame(set).label();
  const auto& holder = *main_holder(profile);
  return holder.added_by.empty() ? holder.path : holder.path + " in " + holder.added_by.front().label();
}

}  // namespace

void Answers::follow(const std::vector<Suspect>& suspects) {
  std::erase_if(known_, [&](const auto& entry) {
    const auto suspect = std::ranges::find(suspects, entry.first, &Suspect::name);
    // The next burst has to be caught whatever is known.
    return suspect == suspects.end() || suspect->bursts || cgroup_of(*suspect) != entry.second.cgroup ||
           !std::ranges::includes(entry.second.resources, suspect->resources);
  });
}

void Answers::note(const Suspect& suspect, const Profile& profile, Clock::time_point now) {
  auto answer = answer_in(profile);
  if (suspect.bursts || (answer.empty() && !is_answered(suspect.name))) return;
  auto& known = known_.try_emplace(suspect.name, Known{suspect.resources, cgroup_of(suspect)}).first->second;
  const auto spell = std::max(kTimeToConfirm / speedup_, kShortestSpell) * (profile.seeks_line ? kPatienceForLine : 1);
  if (answer.empty() && known.rests == 0) {
    known_.erase(suspect.name);
  } else if (std::exchange(known.answer, answer) != answer) {
    known.since = now;
  } else if (!answer.empty() && now - known.since >= spell) {
    rest(suspect.name, now);
  }
}

void Answers::rest(const std::string& target, Clock::time_point now) {
  auto& known = known_.at(target);
  const Seconds length = std::min(kFirstRest * (1 << std::min(known.rests++, 8)), kLongestRest);
  known.rests_until = after(now, std::max(length / speedup_, kShortestSpell));
  known.answer.clear();
}

bool Answers::is_resting(const std::string& target, Clock::time_point now) const {
  return is_answered(target) && now < known_.at(target).rests_until;
}

}  // namespace memscout::profile
