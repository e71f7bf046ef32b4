#pragma once

// The one request that the agent makes of Kubernetes: to create an Event.

#include <filesystem>
#include <stop_token>
#include <string>

#include "agent/daemon/kubernetes/pod_notice.h"
#include "memscout/result.h"

namespace memscout::daemon {

struct KubernetesSettings {
  bool events = false;
  std::string api_server;  ///< A URL. When empty, the one in a pod's environment.
  std::filesystem::path credentials = "/var/run/secrets/kubernetes.io/serviceaccount";  ///< Has token and ca.crt.
};

class EventApi {
 public:
  /// Fails if it is not known where the API server is, or there is no token.
  static Result<EventApi> open(KubernetesSettings settings, std::string node);

  /// The error's code is EAGAIN if it may work later. A notice that is sent twice makes one event.
  [[nodiscard]] Result<void> create(const PodNotice& notice, const std::stop_token& stop) const;

 private:
  EventApi(KubernetesSettings settings, std::string node) : settings_(std::move(settings)), node_(std::move(node)) {}

  KubernetesSettings settings_;
  std::string node_;
};

}  // namespace memscout::daemon
