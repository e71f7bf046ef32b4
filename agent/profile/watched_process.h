#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "agent/profile/held_samples.h"
#include "agent/profile/process/page_map.h"
#include "agent/profile/sources/go_runtime.h"
#include "agent/profile/sources/thread_census.h"
#include "agent/profile/symbols/blame.h"

namespace memscout::profile {

class MallocProbes;
using Notes = std::set<std::string>;

/// What /proc/PID/status, which anyone may read, says a process holds.
struct ProcessUse {
  Bytes private_bytes = 0;
  Bytes shared_bytes = 0;
  std::uint64_t threads = 0;

  /// Nothing once the process has let go of its memory.
  static std::optional<ProcessUse> parse(std::string_view status);
};

/// Samples born after `since` are young; that is `share` of the profile's time.
struct Youth {
  Clock::time_point since;
  double share = 0;
};

/// One process of a target: how it was when the profile began, and its samples since.
class WatchedProcess {
 public:
  /// Nothing if it has gone.
  static std::unique_ptr<WatchedProcess> open(const std::filesystem::path& procfs, int pid, ModuleCache& modules);

  [[nodiscard]] Process& process() const { return *process_; }
  [[nodiscard]] HeldSamples& ledger() { return ledger_; }
  [[nodiscard]] std::optional<ProcessUse> use() const;
  /// The agent's privileges do not reach its map and pages.
  [[nodiscard]] bool denied() const { return denied_; }
  /// Also true if its program cannot be read to tell.
  [[nodiscard]] bool may_have_go_code();

  void count_from_now() { first_use_ = use().value_or(first_use_); }
  /// False if `bytes_left` of address space was not enough.
  bool read_earlier_pages(Bytes& bytes_left, const std::stop_token& stop);

  /// Drops the samples that are no longer held and unwinds the new ones that are. It looks at those not yet unwound
  /// and born before `born_before`; with `everything`, at the others too.
  void check_samples(Clock::time_point born_before, bool everything, const MallocProbes* probes);

  /// `leave_out` is a kind of mapping whose growth other evidence explains better.
  void tally(stack_stream stream, Youth youth, StackTally& tally, std::optional<MappingKind> leave_out = {});

  struct GoHeapGrowth {
    Bytes bytes = 0;
    bool collected = false;  ///< There has been a garbage collection since the first reading.
  };
  /// The first call takes the reading that later ones are compared with. Nothing if there is no Go heap profile.
  std::optional<GoHeapGrowth> tally_go(StackTally& heap, StackTally& goroutines, Notes& notes,
                                       const std::stop_token& stop);

  /// Nothing if it has gone.
  std::optional<ProcessGrowth> growth(Youth youth);
  std::vector<ThreadGroup> thread_groups(Clock::time_point now);

 private:
  WatchedProcess(std::unique_ptr<Process> process, ProcessUse use) : process_(std::move(process)), first_use_(use) {}
  std::uint64_t held_amount(stack_stream stream, std::uint64_t subject, HeldSample& sample, const RawFile& page_map,
                            const MallocProbes* probes);
  void find_go_runtime();
  std::map<std::string, Bytes> open_tmpfs_growth();

  std::unique_ptr<Process> process_;
  ProcessUse first_use_;
  bool denied_ = false;
  EarlierPages earlier_pages_;
  HeldSamples ledger_;
  ThreadCensus census_;
  std::map<std::string, Bytes> first_file_bytes_;
  std::optional<std::string> program_;  ///< Where `go_` was looked for.
  std::optional<Result<GoRuntime>> go_;
  std::optional<GoRuntime::Heap> first_heap_;
  std::optional<AmountByTrace> first_goroutines_;
};

}  // namespace memscout::profile
