#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "agent/base/quantity.h"
#include "agent/daemon/config.h"

namespace memscout::daemon {
namespace {

/// A kind of value: what --help calls it, and how it is read.
template <typename T>
struct ValueType {
  std::string name;
  std::function<Result<T>(const std::string&)> parse;
};

template <typename T>
ValueType<T> number_between(double least, double most) {
  return {"NUMBER", [=](const std::string& text) -> Result<T> {
            std::string_view rest = text;
            const auto number = take_decimal(rest);
            const bool fits = number && rest.empty() && *number >= least && *number <= most;
            if (fits && (std::is_floating_point_v<T> || *number == std::floor(*number))) return static_cast<T>(*number);
            return fail("'{}' is not a {} from {} to {}", text, std::is_integral_v<T> ? "whole number" : "number",
                        least, most);
          }};
}

template <typename T>
ValueType<T> choice_of(const std::vector<std::pair<std::string_view, T>>& choices) {
  std::vector<std::string_view> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  return {fmt::to_string(fmt::join(names, "|")), [=](const std::string& text) -> Result<T> {
            for (const auto& [name, value] : choices) {
              if (name == lower_case(text)) return value;
            }
            return fail("'{}' is not one of {}", text, fmt::join(names, ", "));
          }};
}

Result<Seconds> positive_duration(const std::string& text) {
  auto duration = parse_duration(text);
  if (duration && *duration <= Seconds::zero()) return fail("'{}' is no time at all; give a duration such as 5m", text);
  return duration;
}

Result<std::filesystem::path> nonempty_path(const std::string& text) {
  if (text.empty()) return fail("the path is empty");
  return text;
}

Result<std::string> server_url(const std::string& text) {
  if (!text.starts_with("https://") && !text.starts_with("http://"))
    return fail("'{}' is not a URL such as https://192.0.2.1:6443", text);
  return text.substr(0, text.find_last_not_of('/') + 1);
}

/// `members` lead from the Config to the field.
template <typename T, typename... Members>
Setting setting(std::string key, const ValueType<T>& type, std::string help, Members... members) {
  return {std::move(key), type.name, std::move(help), [=, parse = type.parse](Config& config, const std::string& text) {
            return parse(text).map([&](T value) { (config.*....*members) = std::move(value); });
          }};
}

std::vector<Setting> make_settings() {
  using host::Roots;
  using http::RouteSettings;
  using probes::Duty;
  using probes::Options;
  const ValueType<Bytes> size{"SIZE", parse_bytes};
  const ValueType<Seconds> duration{"DURATION", positive_duration};
  const ValueType<std::filesystem::path> path{"PATH", nonempty_path};
  const ValueType<http::ListenAddress> address{"ADDRESS", http::parse_listen_address};
  const auto truth = choice_of<bool>({{"true", true}, {"false", false}});
  const auto duty = choice_of<Duty>({{"auto", Duty::automatic}, {"0", Duty::off}, {"1", Duty::always}});
  const auto level =
      choice_of<output::MetricsLevel>({{"full", output::MetricsLevel::full}, {"lean", output::MetricsLevel::lean}});
  const auto count = number_between<std::uint32_t>(1, 4'000'000);
  const auto ratio = number_between<double>(0, 1);
  const auto rate = number_between<double>(0, 1e9);

  return {
      setting("web.listen_address", address, "Where to serve (127.0.0.1:9477)", &Config::listen_address),
      setting("web.public_reports", truth, "Serve reports to other hosts too", &Config::routes,
              &RouteSettings::public_reports),
      setting("web.stale_after", duration, "Unhealthy without a pass for this long", &Config::routes,
              &RouteSettings::stale_after),
      setting("metrics.level", level, "How many series to export", &Config::routes, &RouteSettings::metrics),
      setting("metrics.cause", truth, "Export each leak's leading type, holder or function", &Config::routes,
              &RouteSettings::cause),
      setting("kubernetes.events", truth, "Write Events on pods", &Config::kubernetes, &KubernetesSettings::events),
      setting("kubernetes.api_server", ValueType<std::string>{"URL", server_url},
              "Where to, if not the pod's own cluster", &Config::kubernetes, &KubernetesSettings::api_server),
      setting("kubernetes.credentials", path, "The folder with its token and ca.crt", &Config::kubernetes,
              &KubernetesSettings::credentials),
      setting("state.dir", path, "Where history is kept (/var/lib/memscout)", &Config::state_dir),
      setting("state.save_interval", duration, "How often it is saved", &Config::save_interval),
      setting("path.procfs", path, "The node's /proc", &Config::roots, &Roots::procfs),
      setting("path.sysfs", path, "The node's /sys", &Config::roots, &Roots::sysfs),
      setting("path.cgroup", path, "The node's /sys/fs/cgroup", &Config::roots, &Roots::cgroup),
      setting("path.kubelet", path, "The node's /var/lib/kubelet, for checkpoints", &Config::roots, &Roots::kubelet),
      setting("path.logs", path, "The node's /var/log, for pod names", &Config::roots, &Roots::logs),
      setting("path.docker", path, "Docker's data-root, for container names", &Config::roots, &Roots::docker),
      setting("kubelet.eviction_threshold",
              ValueType<host::EvictionThreshold>{"SIZE|PERCENT", host::parse_eviction_threshold},
              "The kubelet's memory.available threshold, where it cannot be read", &Config::eviction_threshold),
      setting("cgroup.subtree", path, "Watch only this cgroup and those below it", &Config::subtree),
      setting("speedup", number_between<double>(1, 10'000), "Run the detector's clock faster, for demos and tests",
              &Config::speedup),
      setting("probes.duty", duty, "Hot hooks rationed, off, or always on", &Config::probes, &Options::duty),
      setting("probes.max_cgroups", count, "Room in the BPF maps", &Config::probes, &Options::max_cgroups),
      setting("probes.max_threads", count, "Room in the BPF maps", &Config::probes, &Options::max_threads),
      setting("threads.idle_after", duration, "Time without running that makes a thread idle", &Config::probes,
              &Options::idle_after),
      setting("targets.max", count, "Beyond this many, keep the largest", &Config::max_targets),
      {"ignore", "PATTERN", "Make no leak verdicts on targets or workloads that match",
       [](Config& config, const std::string& pattern) -> Result<void> {
         config.leaks.ignore.push_back(pattern);
         return {};
       },
       [](Config& config) { config.leaks.ignore.clear(); }},

      setting("leaks.min_growth_bytes", size, "Least growth of a leak", &Config::leaks,
              &LeakSettings::min_growth_bytes),
      setting("leaks.min_growth_tasks", count, "The same for threads and processes", &Config::leaks,
              &LeakSettings::min_growth_tasks),
      setting("leaks.min_growth_ratio", ratio, "The same as a part of the level", &Config::leaks,
              &LeakSettings::min_growth_ratio),
      setting("leaks.warm_up", duration, "Growth after a start is only suspect for this long", &Config::leaks,
              &LeakSettings::warm_up),
      setting("leaks.expected_size", size, "Growth below this size is no leak", &Config::leaks,
              &LeakSettings::expected_size),
      setting("leaks.crash_loop_kills", count, "OOM kills in a row that are a leak", &Config::leaks,
              &LeakSettings::crash_loop_kills),

      setting("numa.min_size", size, "Least anonymous memory to judge", &Config::numa, &NumaSettings::min_size),
      setting("numa.lasts", duration, "How long a finding holds before it is raised", &Config::numa,
              &NumaSettings::lasts),
      setting("numa.remote_ratio", ratio, "Share of memory that makes it remote", &Config::numa,
              &NumaSettings::remote_ratio),
      setting("numa.full_ratio", ratio, "Share in use that makes a node full", &Config::numa,
              &NumaSettings::full_ratio),
      setting("numa.skew_ratio", ratio, "Difference in use that makes a skew", &Config::numa,
              &NumaSettings::skew_ratio),
      setting("numa.storm_pages_per_second", rate, "Page moves that make a storm", &Config::numa,
              &NumaSettings::storm_pages_per_second),
      setting("numa.storm_tasks_per_second", rate, "Task moves that make a storm", &Config::numa,
              &NumaSettings::storm_tasks_per_second),

      setting("profiling.enabled", truth, "Find the code that holds a suspect's memory", &Config::profiling,
              &ProfileSettings::enabled),
      setting("profiling.max_targets", count, "Suspects profiled at once", &Config::profiling,
              &ProfileSettings::max_targets),
      setting("profiling.turn", duration, "How long one keeps its place while others wait", &Config::profiling,
              &ProfileSettings::turn),
      setting("profiling.census_cpu", ratio, "Share of a CPU for all profiling; 0 reads no heap", &Config::profiling,
              &ProfileSettings::census_cpu),
      setting("profiling.slowdown", ratio, "Share of its CPU time that a profile may cost a suspect",
              &Config::profiling, &ProfileSettings::slowdown),
      setting("profiling.longest_pause", duration, "How long breakpoints may hold up one of its threads",
              &Config::profiling, &ProfileSettings::longest_pause),
      setting("profiling.breakpoints", truth, "Sample native and Go allocations with hardware breakpoints",
              &Config::profiling, &ProfileSettings::breakpoints),
      setting("profiling.uprobes", truth, "Also probe malloc and free", &Config::profiling, &ProfileSettings::uprobes),
      setting("profiling.uprobe_duration", duration, "The longest that they stay attached", &Config::profiling,
              &ProfileSettings::uprobe_duration),
      setting("profiling.uprobe_slowdown", ratio, "Share of a CPU at which they are detached", &Config::profiling,
              &ProfileSettings::uprobe_slowdown),
  };
}

}  // namespace

const std::vector<Setting>& all_settings() {
  static const auto settings = make_settings();
  return settings;
}

}  // namespace memscout::daemon
