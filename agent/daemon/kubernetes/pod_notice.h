#pragma once

// What a pod's owner is told, each a Kubernetes Event. docs/kubernetes.md lists the reasons.

#include <optional>
#include <string>
#include <vector>

#include "memscout/event.h"

namespace memscout::daemon {

struct PodNotice {
  PodContainer pod;
  std::string pod_uid;  ///< `kubectl describe pod` finds its events by this.
  std::string reason;   ///< "Leaking".
  std::string matter;   ///< Tells apart those of one reason: a resource, or a finding.
  std::string message;
  WallTime time;
  bool warning = true;
  bool standing = false;  ///< It says how things are, not what has happened, so it can as well be told later.
};

/// The leaks of a target, their cause and its findings. Nothing for a suspect, or outside a pod.
std::vector<PodNotice> standing_notices(const TargetReport& target, WallTime now);

/// For a death, or for the end of something that stood. `report` is that of the latest pass.
std::optional<PodNotice> notice_of(const Event& event, const Report& report);

}  // namespace memscout::daemon
