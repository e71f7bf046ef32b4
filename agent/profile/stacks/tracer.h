#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "agent/profile/arch/unwinder.h"
#include "agent/profile/stacks/node_hook.h"
#include "bpf/stack_event.h"

struct bpf_object;

namespace memscout::profile {

/// The BPF programs that send stacks. They are loaded only while some session has joined.
class Tracer {
 public:
  /// `slowdown` is as in ProfileSettings.
  Tracer(bool cgroup_v1, double slowdown);
  ~Tracer();

  using Receiver = std::function<void(const stack_event&, std::unique_ptr<StackCopy>)>;
  /// Gives the number of a new session, which the other calls need.
  Result<std::uint32_t> join(Receiver receiver);
  void leave(std::uint32_t session);

  /// For a session that has joined. They are loaded when first asked for, and last until every session has left.
  Result<NodeHook*> fault_hook();
  Result<NodeHook*> descriptor_hook();

  Result<void> watch(CgroupId cgroup, const stack_watch& watch);
  void unwatch(CgroupId cgroup, std::uint32_t session);
  [[nodiscard]] stack_losses losses(std::uint32_t session) const;

  /// Hands the events of up to `wait` from now to their receivers, and governs the hooks.
  void receive(std::chrono::milliseconds wait);

  /// Makes another stack program, opened and not yet loaded, send to this tracer.
  void share_maps(bpf_object* program) const;
  [[nodiscard]] bool cgroup_v1() const { return cgroup_v1_; }

 private:
  struct Programs;
  Result<void> load();
  int deliver(const void* data, std::size_t bytes);

  bool cgroup_v1_;
  double slowdown_;
  Result<void> loaded_;
  std::uint32_t last_session_ = 0;
  std::map<std::uint32_t, Receiver> members_;
  std::size_t delivered_ = 0;
  std::unique_ptr<Programs> programs_;
};

}  // namespace memscout::profile
