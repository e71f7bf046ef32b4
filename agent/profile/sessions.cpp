#include "agent/profile/sessions.h"

#include <algorithm>

#include "agent/base/text.h"

namespace memscout::profile {

Sessions::Sessions(const ProfileSettings& settings, const Environment& environment, std::stop_token stop,
                   BudgetWatch budget)
    : bench_(settings, environment, std::move(stop)), budget_(std::move(budget)) {}

void Sessions::assign(const std::vector<Suspect>& suspects) {
  constexpr std::uint64_t kEventsPerSecond = 800;
  bench_.events_per_second = std::max<std::uint64_t>(kEventsPerSecond / std::max<std::size_t>(suspects.size(), 2), 16);
  std::erase_if(sessions_, [&](const auto& entry) {
    const auto suspect = std::ranges::find(suspects, entry.first, &Suspect::name);
    return suspect == suspects.end() || !entry.second->follow(*suspect);
  });
  std::erase_if(resting_until_, [](const auto& entry) { return entry.second < Clock::now(); });
  if (sessions_.empty()) budget_.count_from_now();
  for (const auto& suspect : suspects) {
    if (resting_until_.contains(suspect.name)) continue;
    least_urgent_ = suspect.name;
    if (sessions_.contains(suspect.name) || bench_.stop.stop_requested()) continue;
    sessions_[suspect.name] = std::make_unique<Session>(suspect, bench_, evidence_sources());
    work(std::chrono::milliseconds(0));  // a start takes a while, and malloc probes must not go unchecked meanwhile
  }
}

void Sessions::work(std::chrono::milliseconds wait) {
  bench_.tracer.receive(wait);
  for (auto& [target, session] : sessions_) session->tick(Clock::now());
}

std::optional<Profile> Sessions::report(const std::string& target) {
  const auto session = sessions_.find(target);
  if (session == sessions_.end()) return std::nullopt;
  work(std::chrono::milliseconds(0));
  auto profile = session->second->report();
  if (!profile) sessions_.erase(session);
  return profile;
}

std::vector<StackSet> Sessions::take_news(const std::string& target) {
  const auto session = sessions_.find(target);
  return session == sessions_.end() ? std::vector<StackSet>() : session->second->take_news();
}

std::optional<std::pair<std::string, Profile>> Sessions::keep_to_budget(Clock::time_point now) {
  constexpr Seconds kRest{300};
  if (!sessions_.contains(least_urgent_) || !budget_.is_overspent(now)) return std::nullopt;
  const auto target = least_urgent_;
  auto last = report(target);
  sessions_.erase(target);
  resting_until_[target] = after(now, kRest);
  const auto note = fmt::format(
      "Its profiling has stopped for {}: the profiler's budget of {} is spent, and it was the least urgent.",
      format_duration(kRest), format_bytes(kProfilerBudget));
  if (bench_.environment.log) bench_.environment.log(fmt::format("{}: {}", target, note));
  if (!last) return std::nullopt;
  last->notes.push_back(note);
  return std::pair(target, std::move(*last));
}

bool Sessions::busy(const std::string& target) const {
  const auto session = sessions_.find(target);
  return session != sessions_.end() && session->second->busy();
}

}  // namespace memscout::profile
