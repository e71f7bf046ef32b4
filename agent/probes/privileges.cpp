#include "agent/probes/privileges.h"

#include <linux/bpf.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "agent/base/files.h"

namespace memscout::probes {
namespace {

std::string first_line(const char* path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line.substr(0, line.find('\0'));
}

// The kernel's first namespaces have fixed inode numbers.
constexpr ino_t kFirstUserNamespace = 0xEFFFFFFD;
constexpr ino_t kFirstPidNamespace = 0xEFFFFFFC;

/// The inode of a namespace, or 0 for the first.
std::uint32_t nested_namespace(const char* path, ino_t first) {
  struct stat status {};
  return ::stat(path, &status) != 0 || status.st_ino == first ? 0 : static_cast<std::uint32_t>(status.st_ino);
}

/// The first process of a container's own pid namespace is in that container's cgroup, and that of a pod's is the
/// sandbox. Any other is the init of a node that is itself a container.
bool first_process_runs_a_node() {
  const auto of_first = read_file("/proc/1/cgroup");
  return of_first && *of_first != read_file("/proc/self/cgroup").value_or("") && first_line("/proc/1/comm") != "pause";
}

/// Not capget(): AppArmor hides from it what the profile denies, which would look like a capability never granted.
std::uint64_t effective_capabilities() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "CapEff:") {
  }
  std::uint64_t capabilities = 0;
  status >> std::hex >> capabilities;
  return capabilities;
}

/// The kernel rejects an oversized request with E2BIG before any security module sees it. A filter answers sooner.
bool filter_blocks_bpf() {
  if (::prctl(PR_GET_SECCOMP) <= 0) return false;
  return ::syscall(SYS_bpf, BPF_MAP_CREATE, nullptr, 1U << 30U) < 0 && errno != E2BIG;
}

bool raise_memlock_limit() {
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  if (::setrlimit(RLIMIT_MEMLOCK, &unlimited) == 0) return true;
  rlimit limit{};
  ::getrlimit(RLIMIT_MEMLOCK, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_MEMLOCK, &limit);
  return false;
}

}  // namespace

Confinement read_confinement() {
  const auto nested_pids = nested_namespace("/proc/self/ns/pid", kFirstPidNamespace);
  return {
      .capabilities = effective_capabilities(),
      .initial_user_namespace = nested_namespace("/proc/self/ns/user", kFirstUserNamespace) == 0,
      .host_pid_namespace = nested_pids == 0 || first_process_runs_a_node(),
      .nested_pid_namespace = nested_pids,
      .seccomp_blocks_bpf = filter_blocks_bpf(),
      .selinux_enforcing = first_line("/sys/fs/selinux/enforce") == "1",
      .locked_down = first_line("/sys/kernel/security/lockdown").find("[confidentiality]") != std::string::npos,
      .memlock_limited = !raise_memlock_limit(),
      .security_label = first_line("/proc/self/attr/current"),
  };
}

std::string explain_denial(const Confinement& confinement, int code) {
  std::string missing;
  if (!confinement.has(CAP_SYS_ADMIN)) {
    if (!confinement.has(CAP_BPF)) missing = "CAP_BPF";
    if (!confinement.has(CAP_PERFMON)) missing += missing.empty() ? "CAP_PERFMON" : " and CAP_PERFMON";
  }
  if (!missing.empty()) return "it lacks " + missing + "; run it as root, or grant that";
  if (!confinement.initial_user_namespace) {
    return "it runs in a user namespace, where capabilities do not reach BPF; use the host's (hostUsers: true)";
  }
  if (confinement.seccomp_blocks_bpf) {
    return "its seccomp profile blocks bpf(); allow that call, or set the profile to Unconfined";
  }
  if (code != EPERM && code != EACCES && code != EINVAL) return {};
  if (confinement.locked_down) return "kernel lockdown is in confidentiality mode; boot with lockdown=integrity";
  if (code == EINVAL) return {};
  // Containers seldom see /sys/fs/selinux, but their type gives them away.
  const auto& label = confinement.security_label;
  if (code == EACCES && (confinement.selinux_enforcing || label.find(":container_t:") != std::string::npos)) {
    return "SELinux denies BPF to " + label + "; run it with the type spc_t";
  }
  // These two give the same error, and often both apply.
  std::string causes;
  if (code == EPERM && confinement.memlock_limited) {
    causes = "before Linux 5.11 BPF needs a higher locked-memory limit; grant CAP_SYS_RESOURCE";
  }
  if (confinement.apparmor_enforcing()) {
    causes += (causes.empty() ? "the" : ". Or the") + (" AppArmor profile " + label) +
              " may deny it; allow the capabilities bpf and perfmon there, or set the profile to Unconfined";
  }
  return causes;
}

}  // namespace memscout::probes
