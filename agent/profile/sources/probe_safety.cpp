#include "agent/profile/sources/probe_safety.h"

#include <bpf/btf.h>
#include <sys/utsname.h>

#include "agent/base/files.h"
#include "agent/base/owned.h"
#include "agent/profile/process/process.h"

namespace memscout::profile {

ProbedKernel ProbedKernel::running() {
  utsname name{};
  ::uname(&name);
  const Owned<btf, btf__free> types(btf__load_vmlinux_btf());
  const auto has = [&](const char* function) {
    return btf__find_by_name_kind(types.get(), function, BTF_KIND_FUNC) > 0;
  };
  return {name.release, !types || has("__x64_sys_uretprobe") || has("__do_sys_uretprobe") ||
                            has("__ia32_sys_uretprobe") || has("arch_uprobe_trampoline")};
}

std::optional<std::string> return_probe_hazard(std::string_view status, bool has_go_code, const ProbedKernel& kernel) {
  if (has_go_code) return "Go moves its stacks, and would crash on a return probe";
  // Nothing shows whether seccomp lets the system call through, short of a process dying of it. It does from 6.14.
  std::string_view release = kernel.release;
  const auto major = parse_number(take_until(release, '.')).value_or(0);
  const auto minor = parse_number(release.substr(0, release.find_first_not_of("0123456789"))).value_or(0);
  const bool mended = major > 6 || (major == 6 && minor >= 14);
  const auto seccomp = status_row(status, "Seccomp");
  if (kernel.returns_by_system_call && !mended && !seccomp.empty() && seccomp != "0") {
    return "on this kernel its seccomp filter could kill it at a return probe";
  }
  if (!kernel.returns_by_system_call &&
      status_row(status, "x86_Thread_features").find("shstk") != std::string_view::npos) {
    return "on this kernel a return probe would break its shadow stack";
  }
  return std::nullopt;
}

}  // namespace memscout::profile
