#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "agent/profile/arch/unwinder.h"
#include "bpf/stack_event.h"

struct bpf_object;

namespace memscout::profile {

/// The BPF programs that send stacks. They are loaded only while some session has joined.
class Tracer {
 public:
  explicit Tracer(bool cgroup_v1);
  ~Tracer();

  using Receiver = std::function<void(const stack_event&, std::unique_ptr<StackCopy>)>;
  /// Gives the number of a new session, which the other calls need.
  Result<std::uint32_t> join(Receiver receiver);
  void leave(std::uint32_t session);

  /// Every fault on the node pays for these hooks, so they are attached only until those who asked have let go or left.
  Result<void> trace_faults(std::uint32_t session);
  void let_go_of_faults(std::uint32_t session);
  [[nodiscard]] bool traces_faults() const;

  /// For a session that has joined. Every system call on the node pays for this hook, until the last holder lets go.
  Result<std::shared_ptr<void>> trace_descriptors();

  Result<void> watch(CgroupId cgroup, const stack_watch& watch);
  void unwatch(CgroupId cgroup, std::uint32_t session);
  [[nodiscard]] stack_losses losses(std::uint32_t session) const;

  /// Hands the events of up to `wait` from now to their receivers.
  void receive(std::chrono::milliseconds wait);

  /// Makes another stack program, opened and not yet loaded, send to this tracer.
  void share_maps(bpf_object* program) const;
  [[nodiscard]] bool cgroup_v1() const { return cgroup_v1_; }

 private:
  struct Programs;
  struct Member {
    Receiver receiver;
    bool wants_faults = false;
  };
  Result<void> load();
  int deliver(const void* data, std::size_t bytes);

  bool cgroup_v1_;
  Result<void> loaded_;
  std::uint32_t last_session_ = 0;
  std::map<std::uint32_t, Member> members_;
  std::size_t delivered_ = 0;
  std::unique_ptr<Programs> programs_;
};

}  // namespace memscout::profile
