#pragma once

#include <cstdint>
#include <optional>

#include "agent/probes/counter_totals.h"

namespace memscout::probes {

/// Turns what the hot hooks saw of one target in short windows into totals.
///
/// Scaling by time alone is fooled by bursts, which a window mostly misses and now and then multiplies. The kernel
/// counts every fault, so windows only measure what one of those is worth: what share is taken in user mode, and how
/// many local and remote pages it allocates. Pages that come without faults, such as page cache, are scaled by time.
class HotEstimator {
 public:
  /// The kernel's fault count for the target, at each pass.
  void advance(std::uint64_t kernel_faults);

  /// Closes the books on the windows since the last call. `seen` is the hooks' running total, and `kernel_faults` the
  /// kernel's count within those windows. They stand for `time_scale` times their own length.
  /// Returns how many events the hooks saw in them.
  std::uint64_t settle(const Counts& seen, std::uint64_t kernel_faults, double time_scale);

  /// Until a window has seen the target at work, nothing is known.
  [[nodiscard]] bool has_evidence() const { return has_evidence_; }

  /// These never go down.
  [[nodiscard]] std::uint64_t user_faults() const { return static_cast<std::uint64_t>(total_.faults); }
  [[nodiscard]] std::uint64_t local_pages() const { return static_cast<std::uint64_t>(total_.local); }
  [[nodiscard]] std::uint64_t remote_pages() const { return static_cast<std::uint64_t>(total_.remote); }

 private:
  struct Amounts {
    double faults = 0;
    double local = 0;
    double remote = 0;
  };

  void value_pending_faults();

  bool has_evidence_ = false;
  Counts settled_{};
  Amounts total_;
  Amounts sampled_;            ///< What came with `sampled_faults_`. Both fade as new evidence arrives.
  double sampled_faults_ = 0;  ///< By the kernel's count.
  double pending_faults_ = 0;  ///< Counted by the kernel before any window showed what they are worth.
  std::optional<std::uint64_t> last_kernel_faults_;
};

}  // namespace memscout::probes
