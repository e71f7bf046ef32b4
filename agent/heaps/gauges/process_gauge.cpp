#include "agent/heaps/gauges/process_gauge.h"

namespace memscout::heaps {
namespace {

constexpr Seconds kCheapReading{0.002};
constexpr Seconds kReadingsInAdvance{2};  // a first reading searches the runtime's symbols

}  // namespace

ProcessGauge::ProcessGauge(const SharedHandle& handle, const std::filesystem::path& procfs,
                           const runtimes::Runtime& row, std::stop_token stop)
    : handle_(handle),
      runtime_(row.name),
      guarded_(std::make_shared<Guarded>(Guarded{{handle, procfs, std::move(stop)}, {handle->pid(), row}})),
      dear_readings_(0, kReadingsInAdvance) {}

Seconds ProcessGauge::guard(void (GaugedHeap::*work)(runtimes::GaugedProcess&)) {
  const auto cost = handle_->watchdog().ask([guarded = guarded_, work]() -> Result<Seconds> {
    const auto before = thread_cpu_time();
    (guarded->heap.*work)(guarded->process);
    return thread_cpu_time() - before;
  });
  if (!cost && !is_stuck()) guarded_->heap.note_failure(cost.error());
  return cost.value_or(Seconds::zero());
}

void ProcessGauge::read(double cpu_share, const Profile* profile) {
  const auto now = Clock::now();
  dear_readings_.set_rate(cpu_share, now);
  if (dear_readings_.has_credit(now)) {
    if (const auto cost = guard(&GaugedHeap::read); cost > kCheapReading) dear_readings_.spend(cost, now);
  }
  if (profile == nullptr || is_stuck()) return;
  for (const auto& census : profile->heaps) guarded_->heap.take_census(census);
}

Seconds ProcessGauge::search() {
  const auto cost = guard(&GaugedHeap::search);
  last_search_ = Clock::now();
  return cost;
}

std::optional<RuntimeHeap> ProcessGauge::state() const {
  return is_stuck() ? unseen_heap(runtime_, handle_->pid(), Watchdog::stuck_error()) : guarded_->heap.state();
}

}  // namespace memscout::heaps
