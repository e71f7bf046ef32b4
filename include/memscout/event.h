#pragma once

// What changed. The agent hands each event to its sinks, of which the log is one.

#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "memscout/report.h"

namespace memscout {

struct VerdictChanged {
  std::string target;
  Resource resource;
  State from = State::learning;
  Verdict verdict;
};

struct FindingChanged {
  std::string target;
  FindingReason reason{};
  bool raised = true;  ///< Otherwise it has cleared, as in the next two.
};

struct NumaFindingChanged {
  std::string target;
  NumaReason reason{};
  bool raised = true;
};

struct LimitChanged {
  std::string target;
  LimitChange change;
};

/// Something is wrong with the agent or the node.
struct ProblemChanged {
  std::string parts;  ///< Those that it affects, with commas between them.
  std::string cause;
  bool raised = true;
};

struct Died {
  PostMortem post_mortem;
};

/// Comes before the changes that the pass has brought, whose targets are in its report.
struct PassFinished {
  std::shared_ptr<const Report> report;
};

struct PassFailed {
  std::string cause;
};

struct StateSetAside {
  std::string cause;
};

struct SettingsReloaded {
  std::size_t workloads = 0;  ///< How many patterns have settings of their own.
};

struct ProfilerNote {
  std::string message;
};

using Event = std::variant<VerdictChanged, FindingChanged, NumaFindingChanged, LimitChanged, ProblemChanged, Died,
                           PassFailed, StateSetAside, SettingsReloaded, ProfilerNote, PassFinished>;

using EventSink = std::function<void(const Event&)>;

}  // namespace memscout
