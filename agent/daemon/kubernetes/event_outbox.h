#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "agent/daemon/kubernetes/allowance.h"
#include "agent/daemon/kubernetes/event_api.h"

namespace memscout::daemon {

struct OutboxLimits {
  /// Of requests from this node. A thousand nodes in trouble at once make about a hundred a second.
  Allowance::Rate rate{.burst = 20, .interval = std::chrono::seconds(10)};
  Allowance::Clock::duration pause_after_failure = std::chrono::seconds(15);
  int most_tries = 20;  ///< With that pause, they outlast the upgrade of a control plane.
  std::size_t most_waiting = 64;
  std::size_t most_waiting_for_standing = 16;  ///< The rest of the room is for deaths, which cannot be told later.
};

/// Sends notices from a thread of its own, so that no API server can hold up a pass. Those that still wait when it is
/// destroyed are lost.
class EventOutbox {
 public:
  /// `log` hears once that notices are failing or being lost, and once that this is over.
  EventOutbox(EventApi api, EventSink log, OutboxLimits limits = {});

  /// Never waits. Returns whether there was room.
  bool post(const PodNotice& notice);

 private:
  struct Waiting {
    PodNotice notice;
    int tries = 0;
  };

  void send_all(const std::stop_token& stop);
  void set_problem(const std::optional<std::string>& problem);

  EventApi api_;
  EventSink log_;
  OutboxLimits limits_;
  std::optional<std::string> problem_;  ///< Only the thread uses this.

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Waiting> waiting_;
  bool overflowed_ = false;  ///< Since it was last empty.
  std::jthread thread_;
};

/// The sink that writes Kubernetes Events.
Result<EventSink> kubernetes_sink(const KubernetesSettings& settings, std::string node, EventSink log);

}  // namespace memscout::daemon
