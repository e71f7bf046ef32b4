#pragma once

#include <map>
#include <memory>
#include <optional>

#include "agent/profile/address_space/process.h"
#include "agent/profile/sources/insertions/size_watch.h"

namespace memscout::profile::insertions {

/// The search for the line that adds to one collection. It watches only while it has no answer, but goes on following
/// the entries that it has seen, and takes an answer back if they go after all.
class LineSearch {
 public:
  /// `process` and the budget must outlive it.
  LineSearch(std::shared_ptr<survivors::Breakpoints> breakpoints, SizeWatch::Bounds bounds, Process& process,
             std::shared_ptr<runtimes::InsertionReader> reader, Seconds least_probation);
  LineSearch(const LineSearch&) = delete;
  LineSearch& operator=(const LineSearch&) = delete;
  ~LineSearch() { breakpoints_->leave(this); }

  void tick(Clock::time_point now);

  [[nodiscard]] const InsertionLedger::Lines& answer() const { return answer_; }
  /// What is in its way, reading on from "because".
  [[nodiscard]] std::optional<Error> problem() const;

 private:
  [[nodiscard]] bool has_had_its_hits() const;
  Result<void> work(Memory& memory, std::optional<int> thread, Clock::time_point now);
  void check(Memory& memory, Clock::time_point now);

  std::shared_ptr<survivors::Breakpoints> breakpoints_;
  std::shared_ptr<runtimes::InsertionReader> reader_;
  std::unique_ptr<Memory> memory_;
  SizeWatch watch_;
  InsertionLedger ledger_;
  std::optional<WriteRun> unread_;  ///< A burst's writes, until the agent has time for them.
  std::map<runtimes::RawStack, InsertionLedger::Lines> names_;
  InsertionLedger::Lines answer_;
  std::optional<Error> problem_;
  Clock::time_point next_try_, next_check_;
};

}  // namespace memscout::profile::insertions
