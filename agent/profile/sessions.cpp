#include "agent/profile/sessions.h"

#include <algorithm>
#include <thread>

namespace memscout::profile {

Sessions::Sessions(const ProfileSettings& settings, const Environment& environment, std::stop_token stop)
    : bench_{.settings = settings, .environment = environment, .stop = std::move(stop)} {
  bench_.tracer =
      Tracer::start(environment.cgroup_v1, [this](const stack_event& event, std::unique_ptr<StackCopy> stack) {
        const auto found =
            std::ranges::find(sessions_, event.session, [](const auto& entry) { return entry.second->id(); });
        if (found != sessions_.end()) found->second->receive(event, std::move(stack));
      });
}

void Sessions::assign(const std::vector<Suspect>& suspects) {
  constexpr std::uint64_t kEventsPerSecond = 800;
  bench_.events_per_second = std::max<std::uint64_t>(kEventsPerSecond / std::max<std::size_t>(suspects.size(), 2), 16);
  std::erase_if(sessions_, [&](const auto& entry) {
    const auto suspect = std::ranges::find(suspects, entry.first, &Suspect::name);
    return suspect == suspects.end() || !entry.second->follow(*suspect);
  });
  for (const auto& suspect : suspects) {
    if (sessions_.contains(suspect.name) || bench_.stop.stop_requested()) continue;
    sessions_[suspect.name] = std::make_unique<Session>(++last_id_, suspect, bench_);
    work(std::chrono::milliseconds(0));  // a start takes a while, and malloc probes must not go unchecked meanwhile
  }
  const bool faults_wanted =
      std::ranges::any_of(sessions_, [](const auto& entry) { return entry.second->traces_faults(); });
  if (bench_.tracer && !faults_wanted) std::ignore = (*bench_.tracer)->trace_faults(false);
}

void Sessions::work(std::chrono::milliseconds wait) {
  if (bench_.tracer) {
    (*bench_.tracer)->receive(wait);
  } else {
    std::this_thread::sleep_for(wait);
  }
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

}  // namespace memscout::profile
