#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/daemon/kubernetes/event_api.h"
#include "agent/host/kubelet/eviction.h"
#include "agent/host/roots.h"
#include "agent/http/listener.h"
#include "agent/http/routes.h"
#include "agent/probes/options.h"
#include "memscout/numa.h"
#include "memscout/profile.h"
#include "memscout/result.h"
#include "memscout/verdict.h"

namespace memscout::daemon {

/// The time between two passes, on the detector's clock.
inline constexpr Seconds kPassInterval{10};

inline constexpr Bytes kMostConfigBytes = kMiB;

struct Config;

/// Where a Config came from.
struct ConfigSource {
  using Values = std::map<std::string, std::string>;  ///< By key.

  /// One entry of `leaks.workloads`, as it was written.
  struct Workload {
    std::string match;
    Values values;
  };

  std::filesystem::path file;  ///< Empty if there is none that can be read again.
  std::string text;
  Values fixed_values;  ///< Those in the file that only a restart can change.
  std::vector<Workload> workloads;
  std::function<Result<Config>()> load_again;  ///< The file, and the flags over it.
};

struct Config {
  http::ListenAddress listen_address{"127.0.0.1", 9477};
  http::RouteSettings routes;
  std::filesystem::path state_dir = "/var/lib/memscout";
  Seconds save_interval{300};
  host::Roots roots;
  std::filesystem::path subtree;
  double speedup = 1;
  probes::Options probes;  ///< Only what a user chooses; `idle_after` is on the detector's clock here.
  std::uint32_t max_targets = 1000;
  std::optional<host::EvictionThreshold> eviction_threshold;
  LeakSettings leaks;
  NumaSettings numa;
  ProfileSettings profiling;
  KubernetesSettings kubernetes;
  ConfigSource source;
};

/// One key of the config file, which is also a flag.
struct Setting {
  std::string key;  ///< Such as "web.listen_address".
  std::string type;
  std::string help;
  std::function<Result<void>(Config&, const std::string& value)> assign;
  std::function<void(Config&)> clear;  ///< Only for lists, whose `assign` appends.
};

const std::vector<Setting>& all_settings();

/// Applies a YAML file. An error names the file and the line, and suggests a remedy.
Result<void> read_config_file(const std::filesystem::path& path, Config& config);

/// Makes `leaks.workloads` from the file's entries. Call it last: they inherit what they leave out, flags included.
void resolve_workloads(Config& config);

}  // namespace memscout::daemon
