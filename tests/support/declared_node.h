#pragma once

#include <fmt/core.h>

#include <string>

#include "agent/host/roots.h"
#include "memscout/sample.h"
#include "tests/support/file_tree.h"

namespace memscout::testing {

/// A cgroup v2 node with 16 GiB of memory, half of it available, whose cgroups a test declares.
class DeclaredNode : public FileTree {
 public:
  DeclaredNode()
      : FileTree({{"cgroup/cgroup.controllers", "cpuset cpu memory pids\n"},
                  {"proc/meminfo", "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB\nSwapTotal: 0 kB\n"},
                  {"proc/loadavg", "0.00 0.00 0.00 1/500 9999\n"},
                  {"proc/sys/kernel/pid_max", "32768\n"}}) {}

  [[nodiscard]] host::Roots roots() const {
    return {root() / "proc", root() / "sys", root() / "cgroup", root() / "kubelet", root() / "log", root() / "docker"};
  }

  void set(const std::string& cgroup, const std::string& file, const std::string& content) const {
    write("cgroup" + cgroup + "/" + file, content);
  }

  void set_memory(const std::string& cgroup, Bytes anon, Bytes cache = 0) const {
    set(cgroup, "memory.stat",
        fmt::format("shmem 0\ninactive_anon 0\nactive_anon {}\ninactive_file {}\npgfault 110\npgmajfault 10\n", anon,
                    cache));
  }

  /// A cgroup with one process of two threads.
  void run(const std::string& cgroup, Bytes anon = kMiB, int pid = 100) const {
    set(cgroup, "cgroup.procs", fmt::format("{}\n", pid));
    set(cgroup, "cgroup.threads", fmt::format("{}\n{}\n", pid, pid + 1));
    set_memory(cgroup, anon);
  }

  /// What the kubelet leaves under /var/log for a container.
  void log(const PodContainer& name, const std::string& pod_uid, const std::string& container_id) const {
    write(fmt::format("log/pods/{}_{}_{}/{}/", name.pod_namespace, name.pod, pod_uid, name.container), "");
    const auto link = fmt::format("{}_{}_{}-{}", name.pod, name.pod_namespace, name.container, container_id);
    write("log/containers/" + link.substr(0, 251) + ".log", "");
  }
};

inline const std::string kPodUid = "0a1b2c3d-1111-2222-3333-444455556666";
inline const std::string kAppId(64, 'a');
inline const std::string kSandboxId(64, 'b');
inline const std::string kPodCgroup =
    "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0a1b2c3d_1111_2222_3333_444455556666.slice";
inline const std::string kAppCgroup = kPodCgroup + "/cri-containerd-" + kAppId + ".scope";
inline const std::string kSandboxCgroup = kPodCgroup + "/cri-containerd-" + kSandboxId + ".scope";

}  // namespace memscout::testing
