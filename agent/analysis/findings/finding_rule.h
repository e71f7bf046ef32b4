#pragma once

// To add a finding: write its rule in a file of its own in this folder, and give it a row in finding_rules.cpp.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "agent/analysis/findings/rate_meter.h"
#include "agent/history/codec.h"
#include "memscout/moment.h"
#include "memscout/report.h"

namespace memscout::analysis {

/// Every finding: those of Finding, and then those on NUMA placement, in the order of NumaReason.
using FindingFigures = std::variant<Throttled, Thrashing, NoHeadroom, Spikes, Fragmentation, HugePageBloat, SharedLimit,
                                    HeapFull, FaultStorm, ThreadChurn, OversizedPool, CompactionStalls, RemoteMemory,
                                    BrokenPromise, NodePressure, MigrationRates, NodeThrashing, FarDevices>;

/// What a rule may know of a pass beside its own target.
struct Pass : Moment {
  std::span<const TargetReport> targets;
  std::span<const UserQuota> quotas;    ///< With their parts by owner.
  const NumaSample* machine = nullptr;  ///< Null where there is no placement to judge.
  NumaSettings numa;
  const BusyCodeByTarget* busy_code = nullptr;
  const RateMeter* meter = nullptr;  ///< Of the target that is being judged. The judge sets it.
};

/// Looks for one finding in one target. Each target's name has an instance of its own, so it may remember.
class FindingRule {
 public:
  virtual ~FindingRule() = default;

  /// Called once a pass; returns the figures if the condition holds now. `target` has this pass's sample, verdicts,
  /// charts and profile. It may be `gone`, or have a new cgroup id after a restart.
  virtual std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) = 0;

  /// What the last look saw that is no finding, but forbids an all-clear.
  [[nodiscard]] virtual std::optional<BlindSpot> doubt() const { return {}; }

  /// What it must still know after a restart of the agent. `restore` returns false if the bytes are damaged.
  [[nodiscard]] virtual std::string serialise() const { return {}; }
  [[nodiscard]] virtual bool restore(std::string_view /*bytes*/) { return true; }

  /// After `restore`, if its finding was raised.
  virtual void resume(const FindingFigures& /*raised*/) {}
};

/// A rule that lists what it must still know in a `fields` function.
template <typename Rule>
class RememberingRule : public FindingRule {
 public:
  [[nodiscard]] std::string serialise() const final { return history::encode(static_cast<const Rule&>(*this)); }
  [[nodiscard]] bool restore(std::string_view bytes) final { return history::decode(bytes, static_cast<Rule&>(*this)); }

 private:
  RememberingRule() = default;
  friend Rule;
};

/// A rule that remembers nothing is a function.
template <auto kFind>
class PlainRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override {
    return kFind(target, now);
  }
};

struct FindingRuleRow {
  std::string_view name;  ///< In the state file.
  std::unique_ptr<FindingRule> (*make)();
  Seconds lasts;  ///< On the detector's clock, before it is raised. It clears in a fifth of that.
  /// It is about NUMA placement. Then it waits as long as the settings say, starts afresh with each instance, and is
  /// also asked about a target whose leaks are ignored.
  bool is_of_placement = false;
  /// What is wrong, as a noun. If there is one, it is told as a doubt while the finding has yet to last.
  std::string_view trouble;
};

/// Where two rules give one reason, the earlier is reported.
std::span<const FindingRuleRow> finding_rules();

}  // namespace memscout::analysis
