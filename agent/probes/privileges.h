#pragma once

// Why the kernel refuses BPF, told apart by what confines the agent.

#include <cstdint>
#include <string>

namespace memscout::probes {

struct Confinement {
  std::uint64_t capabilities = 0;  ///< Effective, as bits.
  bool initial_user_namespace = true;
  bool host_pid_namespace = true;          ///< The node's, as hostPID gives it. In kind that is a nested one.
  std::uint32_t nested_pid_namespace = 0;  ///< The inode of its own, or 0 if that is the kernel's first.
  bool seccomp_blocks_bpf = false;
  bool selinux_enforcing = false;
  bool locked_down = false;      ///< Kernel lockdown, in its confidentiality mode.
  bool memlock_limited = false;  ///< BPF memory counts against a locked-memory limit that could not be raised.
  std::string security_label;    ///< From AppArmor or SELinux.

  [[nodiscard]] bool has(int capability) const { return (capabilities >> capability & 1U) != 0; }
  [[nodiscard]] bool apparmor_enforcing() const { return security_label.ends_with("(enforce)"); }
};

/// Raises the locked-memory limit as far as it may, then reads what confines this process.
Confinement read_confinement();

/// The likeliest cause of a refusal with errno `code`, and its remedy. Empty if nothing here explains it.
std::string explain_denial(const Confinement& confinement, int code);

}  // namespace memscout::probes
