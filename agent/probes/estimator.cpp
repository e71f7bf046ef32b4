#include "agent/probes/estimator.h"

#include <algorithm>

namespace memscout::probes {

void HotEstimator::advance(std::uint64_t kernel_faults) {
  pending_faults_ += static_cast<double>(minus_or_zero(kernel_faults, last_kernel_faults_.value_or(kernel_faults)));
  last_kernel_faults_ = kernel_faults;
  value_pending_faults();
}

std::uint64_t HotEstimator::settle(const Counts& seen, std::uint64_t kernel_faults, double time_scale) {
  const auto news = [&](counter_kind kind) { return static_cast<double>(seen[kind] - settled_[kind]); };
  const Amounts window{news(COUNT_USER_FAULTS), news(COUNT_LOCAL_PAGES), news(COUNT_REMOTE_PAGES)};
  const double allocations = news(COUNT_ALLOCATIONS);
  const auto events = static_cast<std::uint64_t>(window.faults + allocations);
  settled_ = seen;
  has_evidence_ = has_evidence_ || events > 0 || kernel_faults > 0;

  // The kernel publishes its count in batches, so it can lag behind the hook's.
  const double anchor = last_kernel_faults_ ? std::max(static_cast<double>(kernel_faults), window.faults) : 0;
  // A fault allocates at most once, so any further allocations came some other way.
  const double with_faults = allocations > 0 ? std::min(1.0, anchor / allocations) : 1;
  total_.local += (1 - with_faults) * window.local * time_scale;
  total_.remote += (1 - with_faults) * window.remote * time_scale;
  if (!last_kernel_faults_) total_.faults += window.faults * time_scale;
  if (anchor == 0) return events;

  // A window replaces as much old evidence as it brings, and at most half: an idle one forgets nothing.
  const double kept = std::max(0.5, sampled_faults_ / (sampled_faults_ + anchor));
  sampled_faults_ = kept * sampled_faults_ + anchor;
  sampled_.faults = kept * sampled_.faults + window.faults;
  sampled_.local = kept * sampled_.local + with_faults * window.local;
  sampled_.remote = kept * sampled_.remote + with_faults * window.remote;
  value_pending_faults();
  return events;
}

void HotEstimator::value_pending_faults() {
  if (sampled_faults_ == 0) return;
  const double scale = pending_faults_ / sampled_faults_;
  total_.faults += scale * sampled_.faults;
  total_.local += scale * sampled_.local;
  total_.remote += scale * sampled_.remote;
  pending_faults_ = 0;
}

}  // namespace memscout::probes
