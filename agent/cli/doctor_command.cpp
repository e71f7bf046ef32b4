#include "agent/cli/doctor_command.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "agent/cli/config_flags.h"
#include "agent/cli/user_output.h"
#include "agent/daemon/collector.h"
#include "agent/output/json/document.h"
#include "agent/output/terminal/table.h"
#include "agent/probes/privileges.h"

namespace memscout::cli {
namespace {

enum class Health { ok, limited, failed };
constexpr auto names_of(Health /*any*/) { return std::to_array<std::string_view>({"ok", "limited", "failed"}); }

struct Check {
  std::string name;
  Health health;
  std::string detail;
};

struct Checkup {
  std::vector<Check> checks;

  [[nodiscard]] bool sound() const { return std::ranges::count(checks, Health::failed, &Check::health) == 0; }
};

void describe(output::Fields& fields, Checkup& checkup) {
  fields.derived("ok", checkup.sound());
  fields.member("checks").list(checkup.checks, [](output::Fields& entry, Check& check) {
    entry("name", check.name);
    entry.derived("status", name_of(check.health));
    entry("detail", check.detail);
  });
}

Check check_kernel() {
  utsname system{};
  ::uname(&system);
  return {"kernel", Health::ok, fmt::format("Linux {} on {}", system.release, system.machine)};
}

Check check_probe(const ProbeStatus& probe, const daemon::Config& config) {
  const auto name = "probe " + probe.name;
  if (probe.problem) return {name, Health::failed, *probe.problem};
  if (probe.duty == 1) return {name, Health::ok, "attached"};
  if (probe.duty > 0) return {name, Health::ok, fmt::format("attached {:.0f}% of the time", *probe.duty * 100)};
  if (config.probes.duty == probes::Duty::off) return {name, Health::limited, "off, because probes.duty is 0"};
  return {name, Health::limited, "off, because this machine has isolated CPUs; set probes.duty to 1 to attach it once"};
}

Check check_targets(const daemon::NodeSample& sample, const host::Hierarchy& hierarchy) {
  const auto& targets = sample.targets;
  const auto unread = std::ranges::count_if(targets, [](const TargetSample& target) { return !target.memory; });
  const auto found =
      fmt::format("v{} at {}, with {} targets", hierarchy.v1 ? 1 : 2, hierarchy.memory.native(), targets.size());
  if (targets.empty())
    return {"cgroups", Health::limited,
            found + "; in a container, mount the host's /sys/fs/cgroup and share its pid namespace"};
  if (unread > 0)
    return {"cgroups", Health::limited,
            fmt::format("{}; {} have no memory.stat, so enable the memory controller for them", found, unread)};
  return {"cgroups", Health::ok, found + (hierarchy.v1 ? "; v1 does not show unreclaimable kernel memory" : "")};
}

Check check_pod_names(const daemon::NodeSample& sample, const host::Roots& roots) {
  const auto count = [&](bool named) {
    return std::ranges::count_if(sample.targets, [&](const TargetSample& target) {
      return target.identity.kind == "k8s_container" && target.identity.pod.has_value() == named;
    });
  };
  if (count(false) == 0)
    return {"pod names", Health::ok,
            count(true) > 0 ? fmt::format("{} containers named", count(true)) : "no pods here"};
  return {"pod names", Health::limited,
          fmt::format("{} containers have no name; mount the node's /var/log/containers and /var/log/pods under {}",
                      count(false), roots.logs.native())};
}

Check check_numa(const NumaSample& machine) {
  if (!machine.error.empty()) return {"numa", Health::failed, machine.error};
  return {"numa", Health::ok,
          machine.nodes.size() > 1 ? fmt::format("{} nodes", machine.nodes.size()) : "one node, so nothing to judge"};
}

Check check_checkpoints(const NumaSample& machine, const host::Roots& roots) {
  for (const auto* error : {&machine.memory_checkpoint.error, &machine.cpu_checkpoint.error}) {
    if (!error->empty()) return {"kubelet", Health::limited, *error};
  }
  if (machine.memory_checkpoint.content || machine.cpu_checkpoint.content)
    return {"kubelet", Health::ok, "its checkpoints are readable"};
  return {"kubelet", Health::ok,
          fmt::format("no checkpoints in {}, so promises are not checked", roots.kubelet.native())};
}

/// It looks without creating anything, and without taking the lock of an agent that is running.
Check check_state_folder(const std::filesystem::path& folder) {
  const auto wanted = std::filesystem::absolute(folder);
  auto nearest = wanted;
  while (::access(nearest.c_str(), F_OK) != 0 && nearest.has_relative_path()) nearest = nearest.parent_path();
  if (::access((nearest / ".").c_str(), W_OK) == 0) {
    if (nearest == wanted) return {"history", Health::ok, "kept in " + folder.native()};
    return {"history", Health::ok,
            fmt::format("none yet: {} does not exist, and `memscout run` makes it", folder.native())};
  }
  const auto cause = fail_errno(nearest.native()).value().message;
  return {"history", Health::limited, cause + "; it will not outlast a restart unless --state.dir is writable"};
}

Check check_confinement() {
  const auto confinement = probes::read_confinement();
  std::string detail =
      confinement.security_label.empty() ? "no security label" : "security label " + confinement.security_label;
  detail += confinement.seccomp_blocks_bpf ? "; seccomp blocks bpf()" : "; seccomp allows bpf()";
  if (confinement.host_pid_namespace && confinement.nested_pid_namespace != 0) {
    detail += "; the node is itself a container, and pids are as it sees them";
  }
  return {"confinement", confinement.seccomp_blocks_bpf ? Health::failed : Health::ok, detail};
}

std::vector<Check> run_checks(const daemon::Config& config) {
  std::vector<Check> checks{check_kernel(), check_confinement()};
  auto catalogue = host::Catalogue::open(config.roots, config.subtree);
  const auto hierarchy = catalogue ? catalogue->hierarchy() : host::Hierarchy{};
  const auto sample = std::move(catalogue).and_then(
      [&](host::Catalogue&& found) { return daemon::Collector(config, std::move(found)).pass(Moment{}, {}); });
  if (sample) {
    checks.push_back(check_targets(*sample, hierarchy));
    for (const auto& probe : sample->probes) checks.push_back(check_probe(probe, config));
    checks.insert(checks.end(), {check_pod_names(*sample, config.roots), check_numa(sample->machine),
                                 check_checkpoints(sample->machine, config.roots)});
  } else {
    checks.push_back({"cgroups", Health::failed, sample.error().message});
  }
  checks.push_back(check_state_folder(config.state_dir));
  return checks;
}

ExitCode run_doctor(const daemon::Config& config, OutputFormat format) {
  const Checkup checkup{run_checks(config)};
  output::TableRows rows;
  for (const auto& [name, health, detail] : checkup.checks)
    rows.push_back({std::string(name_of(health)), name, detail});
  const auto written = write_result(
      "-", format == OutputFormat::json ? output::write_json(checkup, output::kIndented) : output::format_table(rows));
  if (!written) return report_error(written.error(), ExitCode::failed);
  return checkup.sound() ? ExitCode::done : ExitCode::failed;
}

}  // namespace

Command add_doctor_command(CLI::App& app) {
  auto* command = app.add_subcommand("doctor", "Say what works here, and how to mend the rest");
  auto format = std::make_shared<OutputFormat>(OutputFormat::text);
  add_output_option(*command, *format);
  return {command, [format, load = add_config_options(*command, {"path.", "cgroup.", "probes.", "state.dir"})] {
            const auto config = load();
            return config ? run_doctor(*config, *format) : report_error(config.error(), ExitCode::bad_input);
          }};
}

}  // namespace memscout::cli
