#include "agent/daemon/kubernetes/pod_story.h"

namespace memscout::daemon {
namespace {

/// An API server keeps an event for an hour by default.
constexpr auto kTellAgainAfter = std::chrono::minutes(50);

/// Enough to show that a container is killed again and again, or that a finding comes and goes.
constexpr Allowance::Rate kRateOfOneTopic{.burst = 3, .interval = std::chrono::minutes(10)};

}  // namespace

PodStory::Topic PodStory::topic_of(const PodNotice& notice) {
  return {notice.pod_uid, notice.pod.container, notice.reason, notice.matter};
}

void PodStory::follow(const Event& event, Allowance::Clock::time_point now) {
  if (const auto* pass = std::get_if<PassFinished>(&event)) {
    report_ = pass->report;
    tell_what_stands(now);
    std::erase_if(allowances_, [now](const auto& entry) { return entry.second.is_whole(now); });
  } else if (const auto notice = notice_of(event, *report_)) {
    offer(*notice, now);
  }
}

void PodStory::tell_what_stands(Allowance::Clock::time_point now) {
  decltype(told_) still_told;
  for (const auto& target : report_->targets) {
    for (const auto& notice : standing_notices(target, report_->time)) {
      const auto earlier = told_.find(topic_of(notice));
      if (earlier != told_.end() && now - earlier->second < kTellAgainAfter) {
        still_told.insert(*earlier);
      } else if (offer(notice, now)) {
        still_told.emplace(topic_of(notice), now);
      }
    }
  }
  told_ = std::move(still_told);
}

bool PodStory::offer(const PodNotice& notice, Allowance::Clock::time_point now) {
  auto& allowance = allowances_.try_emplace(topic_of(notice), kRateOfOneTopic).first->second;
  if (now < allowance.next() || !post_(notice)) return false;
  allowance.take(now);
  return true;
}

}  // namespace memscout::daemon
