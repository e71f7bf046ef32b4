#include "agent/profile/sources/survivors/thread_turns.h"

#include <algorithm>
#include <utility>

namespace memscout::profile::survivors {

std::optional<int> ThreadTurns::next(const ProcessHandle& process, Clock::time_point now) {
  constexpr std::size_t kMostThreads = 4096;
  constexpr std::size_t kMostLooks = 16;
  constexpr Seconds kListingInterval{5};
  // A turn that came only just after a thread's work would end before the next spell of one that works now and then.
  constexpr Seconds kLately{30};
  if (now >= next_listing_) {
    next_listing_ = after(now, kListingInterval);
    std::map<int, Thread> listed;
    for (const int id : process.list("task", kMostThreads)) listed[id] = threads_[id];
    threads_ = std::move(listed);
  }
  for (std::size_t look = 0; look < std::min(kMostLooks, threads_.size()); ++look) {
    auto entry = threads_.upper_bound(last_);
    if (entry == threads_.end()) entry = threads_.begin();
    auto& [id, thread] = *entry;
    last_ = id;
    const auto work = ThreadWork::read(process, id);
    const auto before = std::exchange(thread.work, work);
    if (!work) return id;  // a kernel without that file leaves every thread in the running
    if (before && work->ran > before->ran) {
      thread.pace = ThreadPace::between(*before, *work);
      thread.seen_at_work = now;
    }
    if (thread.seen_at_work && now - *thread.seen_at_work < kLately) return id;
  }
  return std::nullopt;
}

}  // namespace memscout::profile::survivors
