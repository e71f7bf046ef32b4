#pragma once

// Hardware execution breakpoints. They write nothing into a process, cost it nothing between hits, and are disarmed by
// the kernel after a set number of hits however fast those come.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/base/descriptor.h"
#include "agent/base/real_clock.h"
#include "agent/process/regions.h"
#include "bpf/breakpoint_hit.h"
#include "memscout/result.h"

namespace memscout::profile::survivors {

/// Time that may be spent at a steady share of one CPU. It can be overdrawn, and is then paid back by resting.
class CpuAccount {
 public:
  explicit CpuAccount(double share) : share_(share) {}

  /// Whether anything is left.
  bool has_credit(Clock::time_point now);
  void charge(Seconds cost) { credit_ -= cost; }

 private:
  double share_;
  Seconds credit_{};
  Clock::time_point paid_until_;
};

struct BurstPlan {
  int thread = 0;
  std::vector<Address> addresses;
  std::uint32_t hits_each = 0;
  /// The first address is `free`. The others stop with it, so that no free is missed while they are hit.
  bool led_by_free = false;
  std::uint32_t stack_pieces = 0;  ///< 0 for the entries of functions.
  /// Breakpoints that are armed while a thread sleeps see only how each spell of work begins. With this, they are armed
  /// so long after the thread is next seen at work.
  std::optional<Seconds> delay;
};

class Breakpoints;

/// Some breakpoints on one thread, in place for as long as this lives.
class Burst {
 public:
  Burst(const Burst&) = delete;
  Burst& operator=(const Burst&) = delete;
  ~Burst();

  /// Arms them. With a `delay` it waits, for a tenth of a second at most; the hits of that time are delivered first.
  [[nodiscard]] Result<void> start();
  /// Takes them off. Hits that are still in the ring are delivered by the next `deliver`.
  void stop() { events_.clear(); }

 private:
  friend class Breakpoints;
  Burst(Breakpoints& owner, std::uint32_t id, const BurstPlan& plan) : owner_(owner), id_(id), plan_(plan) {}

  [[nodiscard]] Result<void> arm(std::uint32_t hits_each);

  Breakpoints& owner_;
  std::uint32_t id_;
  BurstPlan plan_;
  std::vector<Descriptor> events_;
};

/// The BPF program that reports hits, for all sessions. It must outlive its bursts.
class Breakpoints {
 public:
  using Receiver = std::function<void(const breakpoint_hit& hit, std::span<const std::uint64_t> stack)>;

  /// It tries and times a breakpoint on the calling thread. An error reads on from "because".
  static Result<std::shared_ptr<Breakpoints>> load(double own_cpu_share);
  explicit Breakpoints(double own_cpu_share);
  ~Breakpoints();

  /// Not yet armed. A thread has one at a time.
  Result<std::unique_ptr<Burst>> prepare(const BurstPlan& plan, Receiver receiver);
  /// Hands the hits so far to their bursts' receivers.
  void deliver();

  /// What a hit takes from the thread, on this machine.
  [[nodiscard]] Seconds hit_cost() const { return hit_cost_; }
  /// The agent's own time, for all that it does with breakpoints.
  void charge_own_time(Seconds cost) { own_time_.charge(cost); }
  /// Whether `user` may spend some of that now. When it is short, users take turns.
  bool take_turn(const void* user, Clock::time_point now);
  void leave(const void* user) { std::erase(waiting_, user); }

 private:
  friend class Burst;
  struct Loaded;
  Result<void> time_a_hit();

  std::unique_ptr<Loaded> loaded_;
  std::map<std::uint32_t, Receiver> receivers_;
  std::uint32_t last_id_ = 0;
  Seconds hit_cost_{};
  CpuAccount own_time_;
  std::vector<const void*> waiting_;
};

}  // namespace memscout::profile::survivors
