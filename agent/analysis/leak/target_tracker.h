#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "agent/analysis/accounts/account_book.h"
#include "agent/analysis/accounts/process_tracker.h"
#include "agent/analysis/heap/heap_tracker.h"
#include "agent/analysis/leak/leak_tracker.h"
#include "agent/analysis/leak/limit_watch.h"
#include "agent/analysis/leak/type_history.h"
#include "agent/analysis/verdict/settle.h"
#include "memscout/sample.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// What one pass brings to one target, beside its sample.
struct TargetPass {
  Time now{};
  const LeakSettings& settings;
  bool kills_are_new = true;  ///< False if a count of kills that is seen for the first time may be from long ago.
  std::span<const ProcessExit> exits;
  Evidence evidence;
  const Rivals* rivals = nullptr;
};

struct Judgement {
  DetectorVerdicts verdicts;  ///< None if the target is ignored.
  std::vector<BlindSpot> blind_spots;
  std::optional<Rival> as_rival;
  Accounts parts;
  std::optional<BasicLimitChange<Time>> limit_change;
};

/// All that is remembered of one target. Each pass it gathers the Facts, has them settled, and learns the result.
class TargetTracker {
 public:
  Judgement observe(const TargetSample& sample, TargetPass pass);

  /// The next sample is of a replacement, under another name.
  void hand_over(Time now, const LeakSettings& settings);
  /// Carries on from a replica that ended after this one began.
  void succeed(TargetTracker predecessor, const LeakSettings& settings);
  /// See LeakTracker.
  void doubt_predecessors();

  void rename_workload(std::string workload) { workload_ = std::move(workload); }

  [[nodiscard]] ByResource<LazyChart> charts(const Moment& now) const;
  [[nodiscard]] bool was_killed(Time now) const { return trackers_.at(Resource::memory).was_killed(now); }
  [[nodiscard]] const std::string& workload() const { return workload_; }
  [[nodiscard]] std::string main_command() const { return processes_.main_command(); }
  [[nodiscard]] Time first_seen() const { return first_seen_; }
  [[nodiscard]] Time last_seen() const { return last_seen_; }
  /// The gravest of its states.
  [[nodiscard]] State state() const;

  static void fields(auto& codec, auto& self) {
    codec(1, self.workload_);
    codec(2, self.id_);
    codec(3, self.first_seen_);
    codec(4, self.last_seen_);
    codec(5, self.oom_kills_);
    codec(6, self.trackers_);
    codec(7, self.types_);
    codec(20, self.heap_);
    codec(21, self.last_words_);
    codec(22, self.processes_);
    codec(23, self.book_);
    codec(24, self.limit_);
  }

 private:
  /// Counts are far less noisy than memory, and do with half the detail.
  static constexpr std::uint32_t kCountResolution = 10;

  LeakTracker& tracker_for(Resource resource);
  void count_kills(const TargetSample& sample, const TargetPass& pass);
  /// Returns whether an instance has ended in this very pass, whose sample may then be of either.
  bool follow_instance(const TargetSample& sample, const TargetPass& pass);
  void restart(Time now, const LeakSettings& settings);
  DetectorVerdict judge_memory(const TargetSample& sample, const TargetPass& pass, bool may_read);
  std::optional<DetectorVerdict> judge_other(Resource resource, const TargetSample& sample, const TargetPass& pass,
                                             bool may_read);
  void add_facts_of_growth(Facts& facts);
  void learn(const DetectorVerdicts& settled);

  std::string workload_;
  std::optional<CgroupId> id_;
  Time first_seen_{};  ///< Of the first in its line of succession.
  Time last_seen_{};
  std::optional<std::uint64_t> oom_kills_;
  Time last_kill_ = Time::min();
  ByResource<LeakTracker> trackers_{{Resource::memory, LeakTracker()}};  ///< Others come with their first reading.
  TypeHistory types_;
  HeapTracker heap_;
  ProcessTracker processes_;
  Boxed<AccountBook> book_;
  LimitWatch limit_;
  ByResource<LastWord> last_words_;
  std::optional<std::uint64_t> idle_threads_;
};

}  // namespace memscout::analysis
