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
      guarded_(new Guarded{{handle, procfs, std::move(stop)}, {handle->pid(), row}}),
      dear_readings_(0, kReadingsInAdvance) {}

void ProcessGauge::read(double cpu_share, const Profile* profile) {
  const auto now = Clock::now();
  dear_readings_.set_rate(cpu_share, now);
  Result<Seconds> cost = Seconds::zero();
  if (dear_readings_.has_credit(now)) {
    cost = watchdog().ask([guarded = guarded_]() -> Result<Seconds> {
      const auto before = thread_cpu_time();
      if (const std::unique_lock lock(guarded->mutex, std::try_to_lock); lock) guarded->heap.read(guarded->process);
      return thread_cpu_time() - before;
    });
  }
  if (cost && *cost > kCheapReading) dear_readings_.spend(*cost, now);

  const std::unique_lock lock(guarded_->mutex, std::try_to_lock);
  if (!lock || is_stuck()) return;
  auto& heap = guarded_->heap;
  if (!cost) heap.note_failure(cost.error());
  if (profile != nullptr) {
    for (const auto& census : profile->heaps) heap.take_census(census);
  }
  state_ = heap.state();
  wants_search_ = heap.wants_search();
}

std::optional<RuntimeHeap> ProcessGauge::state() const {
  return is_stuck() ? unseen_heap(runtime_, handle_->pid(), Watchdog::stuck_error()) : state_;
}

std::optional<HeapWork::Claim> ProcessGauge::claim() const {
  if (!wants_search_ || is_stuck()) return std::nullopt;
  return Claim{.purpose = Purpose::verdict, .holds_up_alarm = is_in_doubt_};
}

bool ProcessGauge::take_round(const ReadBudget& /*budget*/) {
  const std::lock_guard lock(guarded_->mutex);
  wants_search_ = false;
  guarded_->heap.search(guarded_->process);
  return true;
}

}  // namespace memscout::heaps
