#include "agent/profile/sessions.h"

#include <algorithm>

namespace memscout::profile {

Sessions::Sessions(const ProfileSettings& settings, const Environment& environment, std::stop_token stop)
    : bench_(settings, environment, std::move(stop)) {}

void Sessions::assign(const std::vector<Suspect>& suspects) {
  constexpr std::uint64_t kEventsPerSecond = 800;
  bench_.events_per_second = std::max<std::uint64_t>(kEventsPerSecond / std::max<std::size_t>(suspects.size(), 2), 16);
  std::erase_if(sessions_, [&](const auto& entry) {
    const auto suspect = std::ranges::find(suspects, entry.first, &Suspect::name);
    return suspect == suspects.end() || !entry.second->follow(*suspect);
  });
  for (const auto& suspect : suspects) {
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

bool Sessions::busy(const std::string& target) const {
  const auto session = sessions_.find(target);
  return session != sessions_.end() && session->second->busy();
}

}  // namespace memscout::profile
