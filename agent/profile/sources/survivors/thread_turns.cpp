#include "agent/profile/sources/survivors/thread_turns.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "agent/base/files.h"

namespace memscout::profile::survivors {

namespace {

std::optional<ThreadTurns::Times> read_thread_times(const Process& process, int thread, Clock::time_point now) {
  const auto text = process.handle().read(fmt::format("task/{}/schedstat", thread)).value_or("");
  std::string_view rest = text;
  const auto ran = parse_number(take_until(rest, ' '));
  const auto waited = parse_number(take_until(rest, ' '));
  if (!ran || !waited) return std::nullopt;
  return ThreadTurns::Times{now, std::chrono::nanoseconds(*ran), std::chrono::nanoseconds(*waited)};
}

}  // namespace

double ThreadTurns::delay_factor(const Process& process, int id, Clock::time_point now) {
  constexpr double kLeastBusyShare = 0.8;
  constexpr double kLargestFactor = 20;
  const auto times = read_thread_times(process, id, now);
  const auto before = std::exchange(threads_[id].times, times);
  if (!times || !before || times->ran <= before->ran) return 1;
  const auto ran = times->ran - before->ran;
  const auto wanted = ran + times->waited - before->waited;
  return wanted < kLeastBusyShare * (now - before->at) ? 1 : std::min(wanted / ran, kLargestFactor);
}

std::optional<int> ThreadTurns::next(const Process& process, Clock::time_point now) {
  constexpr std::size_t kMostThreads = 4096;
  constexpr std::size_t kMostLooks = 8;
  constexpr Seconds kListingInterval{5};
  constexpr Seconds kLately{60};
  if (now >= next_listing_) {
    next_listing_ = after(now, kListingInterval);
    std::map<int, Thread> listed;
    for (const int id : process.handle().list("task", kMostThreads)) listed[id] = threads_[id];
    threads_ = std::move(listed);
  }
  for (std::size_t look = 0; look < std::min(kMostLooks, threads_.size()); ++look) {
    auto entry = threads_.upper_bound(last_);
    if (entry == threads_.end()) entry = threads_.begin();
    auto& [id, thread] = *entry;
    last_ = id;
    if (thread.armed) continue;
    if (threads_.size() <= kMostLooks) return id;
    // A kernel without this file leaves every thread in the running.
    const auto times = read_thread_times(process, id, now);
    if (!times || (thread.times && times->ran != thread.times->ran)) thread.ran = now;
    thread.times = times;
    if (thread.ran && now - *thread.ran < kLately) return id;
  }
  return std::nullopt;
}

}  // namespace memscout::profile::survivors
