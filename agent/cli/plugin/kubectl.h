#pragma once

// The user's own kubectl, with their credentials, is the plugin's only way to a cluster.

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "agent/cli/plugin/child_process.h"
#include "memscout/units.h"

namespace memscout::cli {

/// A port of this machine that leads to a pod's, for as long as this lasts.
struct Tunnel {
  std::unique_ptr<ChildProcess> process;
  std::string url;
};

struct Kubectl {
  using Arguments = std::vector<std::string>;

  std::string kubeconfig;
  std::string context;
  int stop = -1;  ///< Once this descriptor is readable, every call fails with EINTR.

  /// Its standard output. The user sees its standard error, which may ask them to log in.
  [[nodiscard]] Result<std::string> run(const Arguments& arguments, std::optional<std::string> input = {}) const;

  /// `kubectl get ARGUMENT... -o json`.
  [[nodiscard]] Result<nlohmann::json> get(Arguments arguments) const;

  /// A pod sees what comes through it as a client on its own loopback. The error has kubectl's last words.
  [[nodiscard]] Result<Tunnel> forward(const std::string& pod_namespace, const std::string& pod, int port,
                                       Seconds timeout) const;
};

/// The string at a JSON pointer such as "/metadata/name" in one of Kubernetes' objects; empty if there is none.
std::string text_at(const nlohmann::json& object, const std::string& pointer);

/// The same for a list.
nlohmann::json list_at(const nlohmann::json& object, const std::string& pointer);

}  // namespace memscout::cli
