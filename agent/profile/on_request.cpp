#include "agent/profile/on_request.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/profile/sessions.h"

namespace memscout::profile {
namespace {

constexpr Seconds kBetweenReports{1};
/// In less, the requests in flight pass for growth, and an answer has had no chance to change.
constexpr Seconds kShortestForAnAnswer{15};
constexpr Seconds kTimeToConfirmOnRequest{5};
constexpr Seconds kLongestWaitForLine{40};  // a dozen bursts, in a process that is nearly idle

}  // namespace

Result<Profile> profile_on_request(const Suspect& suspect, std::optional<Seconds> duration,
                                   const ProfileSettings& settings, Environment environment,
                                   const std::function<void(const Profile&)>& progress) {
  const Seconds longest = duration.value_or(kLongestProfileOnRequest);
  environment.wanted_within = longest;
  Sessions sessions(settings, environment, {});
  sessions.assign({suspect});
  const auto end = after(Clock::now(), longest);
  std::optional<Profile> last;
  Seconds unanswered_until = kShortestForAnAnswer - kTimeToConfirmOnRequest;
  // Reports on the way keep what was found should the process die, and show which threads are idle.
  for (auto next_report = Clock::now();; sessions.work(kEventWait)) {
    const bool over = Clock::now() >= end;
    if (!over && Clock::now() < next_report) continue;
    const auto cpu_time = thread_cpu_time();
    auto profile = sessions.report(suspect.name);
    if (!profile) break;
    const bool names_busy_code = !profile->busy_code.faulting.empty() || !profile->busy_code.starting.empty();
    const bool is_answered = has_answer(*profile) || names_busy_code;
    const bool awaits_line = profile->seeks_line && profile->duration < kLongestWaitForLine;
    if (!is_answered || awaits_line) unanswered_until = std::max(unanswered_until, profile->duration);
    if (over || (!duration && profile->duration >= unanswered_until + kTimeToConfirmOnRequest)) return *profile;
    progress(*profile);
    last = std::move(profile);
    next_report =
        after(Clock::now(), std::min(rest_after_report(thread_cpu_time() - cpu_time, kBetweenReports), longest / 4));
  }
  if (!last) return fail("{} could not be profiled", printable(suspect.name));
  last->notes.push_back(fmt::format("The process that was growing ended after {}.", format_duration(last->duration)));
  return *last;
}

}  // namespace memscout::profile
