#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/base/real_clock.h"
#include "memscout/result.h"

namespace memscout::profile {

/// A hook that every process on the node passes, at each page fault or each system call. Even an empty one slows a
/// program that does little else by more than a profile may, so the only remedy is to take it off. It is attached while
/// someone holds it, but for the rests that its meter (bpf/hook_meter.h) calls for.
class NodeHook {
 public:
  /// A loaded program with a meter.
  class Program {
   public:
    virtual ~Program() = default;
    virtual Result<void> attach() = 0;
    virtual void detach() = 0;
    /// Zero if no rest is called for.
    [[nodiscard]] virtual Seconds rest_called_for() const = 0;
    virtual void clear_call_for_rest() = 0;
  };

  /// Called as a rest begins, while the hook is still attached.
  using BeforeRest = std::function<void()>;
  /// The hook is held for as long as this is.
  using Hold = std::shared_ptr<BeforeRest>;

  explicit NodeHook(std::unique_ptr<Program> program) : program_(std::move(program)) {}

  /// It attaches the hook, unless that is resting.
  Result<Hold> hold(BeforeRest before_rest, Clock::time_point now);
  /// Begins and ends rests, and detaches a hook that nobody holds. To be called whenever events have been received.
  void govern(Clock::time_point now);

  /// Nothing while it is detached. What happened before then may have gone unseen.
  [[nodiscard]] std::optional<Clock::time_point> attached_since() const { return attached_since_; }

 private:
  Result<void> attach_unless_resting(Clock::time_point now);

  std::unique_ptr<Program> program_;
  std::vector<std::weak_ptr<BeforeRest>> holders_;
  std::optional<Clock::time_point> attached_since_;
  Clock::time_point rest_ends_;
};

}  // namespace memscout::profile
