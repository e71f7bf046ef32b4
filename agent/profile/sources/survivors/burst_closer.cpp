#include "agent/profile/sources/survivors/burst_closer.h"

#include <bpf/libbpf.h>

#include <algorithm>
#include <utility>

namespace memscout::profile::survivors {

Result<std::unique_ptr<BurstCloser>> BurstCloser::start(int used_up) {
  auto closer = std::make_unique<BurstCloser>();
  const auto on_used_up = [](void* self, void* burst, std::size_t /*bytes*/) {
    static_cast<BurstCloser*>(self)->close_used_up(*static_cast<const std::uint32_t*>(burst));
    return 0;
  };
  closer->used_up_.reset(ring_buffer__new(used_up, on_used_up, closer.get(), nullptr), ring_buffer__free);
  if (!closer->used_up_) return fail_errno("mapping the BPF ring buffer");
  closer->thread_ = std::jthread([self = closer.get()](const std::stop_token& stop) { self->run(stop); });
  return closer;
}

void BurstCloser::Armed::close() {
  if (!group) return;
  ends = Clock::now();
  group.reset();
}

Result<void> BurstCloser::arm(std::uint32_t burst, BreakpointGroup group, Seconds longest) {
  const std::lock_guard lock(mutex_);
  return group.arm().map([&] {
    bursts_[burst] = {std::move(group), after(Clock::now(), longest)};
    any_open_.notify_one();
  });
}

bool BurstCloser::is_open(std::uint32_t burst) const {
  const std::lock_guard lock(mutex_);
  const auto found = bursts_.find(burst);
  return found != bursts_.end() && found->second.group;
}

Clock::time_point BurstCloser::finish(std::uint32_t burst) {
  const std::lock_guard lock(mutex_);
  auto found = bursts_.extract(burst);
  if (!found) return Clock::now();
  found.mapped().close();
  return found.mapped().ends;
}

Seconds BurstCloser::take_cost() {
  const std::lock_guard lock(mutex_);
  return cpu_time_ - std::exchange(cpu_time_taken_, cpu_time_);
}

void BurstCloser::close_used_up(std::uint32_t burst) {
  const std::lock_guard lock(mutex_);
  if (const auto found = bursts_.find(burst); found != bursts_.end()) found->second.close();
}

void BurstCloser::run(const std::stop_token& stop) {
  constexpr int kDeadlineSlackMs = 10;
  const auto is_any_open = [this] {
    return std::ranges::any_of(bursts_, [](const auto& entry) { return entry.second.group.has_value(); });
  };
  std::unique_lock lock(mutex_);
  while (any_open_.wait(lock, stop, is_any_open) && !stop.stop_requested()) {
    lock.unlock();
    ring_buffer__poll(used_up_.get(), kDeadlineSlackMs);
    lock.lock();
    for (auto& [id, armed] : bursts_) {
      if (Clock::now() >= armed.ends) armed.close();
    }
    if (!is_any_open()) cpu_time_ = thread_cpu_time();
  }
}

}  // namespace memscout::profile::survivors
