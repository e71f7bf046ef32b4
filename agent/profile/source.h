#pragma once

// The one interface to the sources of evidence. Each is a class in sources/, with a row that sources.cpp lists.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/heaps/growth/census_history.h"
#include "agent/profile/stacks/stack_sampler.h"
#include "agent/profile/watched_process.h"
#include "agent/profile/workbench.h"

namespace memscout::profile {

/// What a source has to work with. All of it outlives the source.
struct Inquiry {
  const Suspect& suspect;
  Workbench& bench;
  WatchedProcesses& processes;
  StackSampler& stacks;
  SlowdownBudget& slowdown;
  Notes& notes;  ///< For every report from now on.
};

/// What evidence can show, the most trusted first.
enum class Trust {
  taker,        ///< The code that took what is still held.
  contents,     ///< What is held, with no code.
  first_touch,  ///< The code that first used the memory, which other code may hold now.
  count,        ///< Things that are not bytes. They lead when the memory's growth is no more than they would take.
};

struct SourceRow;

/// One report, while it is put together. The sources add to it in the order of their rows.
struct Draft {
  struct Member {
    WatchedProcess* watched = nullptr;
    ProcessGrowth growth;
    bool explained = false;     ///< Its growth is accounted for, so page faults would add nothing.
    bool heap_read = false;     ///< Its runtime's own heap can be read.
    bool heap_refused = false;  ///< A note says why one of its heaps cannot.
    heaps::WatchableHolder holder;
  };
  struct Entry {
    const SourceRow* row = nullptr;
    StackSet set;
  };

  Clock::time_point now;
  std::vector<Member> processes;
  std::vector<Entry> evidence;  ///< Of the sources before.
  Profile profile;              ///< For whatever a source has beside its evidence, such as heaps or thread groups.
  Notes notes;                  ///< For this report only.
};

/// Gathers one kind of evidence on one target, on the profiler's thread. It must not block.
class EvidenceSource {
 public:
  virtual ~EvidenceSource() = default;

  /// Called several times a second.
  virtual void tick(Clock::time_point /*now*/) {}
  /// What has grown since it started and is still held, if anything; the session fills in the kind. A stack may be a
  /// single name with no address, such as a type or a path.
  virtual std::optional<StackSet> report(Draft& draft) = 0;
  /// Evidence on something that has just ended, which cannot wait for a report and outlives the session. It is given
  /// once.
  virtual std::optional<StackSet> take_news() { return std::nullopt; }
  /// Whether it has yet to finish a first look at the target.
  [[nodiscard]] virtual bool busy() const { return false; }
};

struct SourceRow {
  EvidenceKind kind;
  Trust trust = Trust::taker;
  Bytes bytes_each = 0;  ///< For `Trust::count`: the most memory that one of them takes.
  /// Null if it has nothing to offer for this suspect. It is asked again when more resources come under suspicion.
  std::unique_ptr<EvidenceSource> (*start)(const Inquiry& inquiry) = nullptr;
};

std::span<const SourceRow> evidence_sources();

}  // namespace memscout::profile
