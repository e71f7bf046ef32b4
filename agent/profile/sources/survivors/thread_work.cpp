#include "agent/profile/sources/survivors/thread_work.h"

#include <string_view>
#include <thread>

#include "agent/base/files.h"

namespace memscout::profile::survivors {

std::optional<ThreadWork> ThreadWork::read(const ProcessHandle& process, int thread) {
  const auto text = process.read(fmt::format("task/{}/schedstat", thread)).value_or("");
  std::string_view rest = text;
  const auto ran = parse_number(take_until(rest, ' '));
  take_until(rest, ' ');  // how long it has waited for a CPU
  const auto spells = parse_number(take_until(rest, '\n'));
  if (!ran || !spells || *spells == 0) return std::nullopt;  // all are 0 where counting is switched off
  return ThreadWork{Clock::now(), std::chrono::nanoseconds(*ran), *spells};
}

ThreadPace ThreadPace::between(const ThreadWork& before, const ThreadWork& after) {
  const Seconds elapsed = after.at - before.at;
  return {(after.ran - before.ran) / elapsed,
          static_cast<double>(minus_or_zero(after.spells, before.spells)) / elapsed.count()};
}

void wait_until_at_work(const ProcessHandle& process, int thread, Seconds delay) {
  constexpr Seconds kLongestWait{0.1};
  // The shortest sleep outlasts many a spell, so short waits are spent yielding.
  constexpr Seconds kShortestSleep{100e-6};
  constexpr Seconds kLongestYielding{0.002};
  const auto first = ThreadWork::read(process, thread);
  for (auto work = first; work && work->spells == first->spells; work = ThreadWork::read(process, thread)) {
    if (work->at - first->at > kLongestWait) return;
    if (work->at - first->at > kLongestYielding) {
      std::this_thread::sleep_for(kShortestSleep);
    } else {
      std::this_thread::yield();
    }
  }
  if (delay > kShortestSleep) return std::this_thread::sleep_for(delay - kShortestSleep / 2);
  for (const auto end = after(Clock::now(), delay); Clock::now() < end;) std::this_thread::yield();
}

}  // namespace memscout::profile::survivors
