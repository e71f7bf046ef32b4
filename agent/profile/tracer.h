#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/profile/arch/unwinder.h"
#include "bpf/stack_event.h"

struct bpf_object;

namespace memscout::profile {

/// The BPF programs that send stacks, loaded and attached for as long as this lives.
class Tracer {
 public:
  using Receiver = std::function<void(const stack_event&, std::unique_ptr<StackCopy>)>;
  static Result<std::unique_ptr<Tracer>> start(bool cgroup_v1, Receiver receiver);
  ~Tracer();

  /// Every fault on the node pays for these hooks, so they are attached only while some target's memory is suspected.
  Result<void> trace_faults(bool wanted);

  Result<void> watch(CgroupId cgroup, const stack_watch& watch);
  void unwatch(CgroupId cgroup, std::uint32_t session);
  [[nodiscard]] stack_losses losses(std::uint32_t session) const;
  void end_session(std::uint32_t session);

  /// Hands the events of up to `wait` from now to the receiver.
  void receive(std::chrono::milliseconds wait);

  /// Makes another stack program, opened and not yet loaded, send to this tracer.
  [[nodiscard]] Result<void> share_maps(bpf_object* program) const;
  [[nodiscard]] bool cgroup_v1() const { return cgroup_v1_; }

 private:
  struct Programs;
  Tracer(bool cgroup_v1, Receiver receiver);
  int deliver(const void* data, std::size_t bytes);

  bool cgroup_v1_;
  Receiver receiver_;
  std::size_t delivered_ = 0;
  std::unique_ptr<Programs> programs_;
};

}  // namespace memscout::profile
