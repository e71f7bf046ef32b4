#include "agent/profile/sources/probe_safety.h"

#include <bpf/btf.h>
#include <sys/utsname.h>

#include <algorithm>

#include "agent/base/files.h"
#include "agent/base/owned.h"
#include "agent/base/text.h"
#include "agent/profile/arch/machine.h"

namespace memscout::profile {

ProbedKernel ProbedKernel::running() {
  utsname name{};
  ::uname(&name);
  const Owned<btf, btf__free> types(btf__load_vmlinux_btf());
  const auto has = [&](const char* function) {
    return btf__find_by_name_kind(types.get(), function, BTF_KIND_FUNC) > 0;
  };
  return {name.release, !types || std::ranges::any_of(kReturnProbeSystemCalls, has)};
}

std::optional<std::string> go_hazard(const Process& process) {
  for (const auto& path : process.code_files()) {
    const auto elf = process.open_elf(path);
    if (elf && is_go(*elf)) return "Go moves its stacks, and would crash on a return probe";
    if (!elf)
      return fmt::format("{} cannot be read to rule out Go code, which a return probe crashes", printable(path));
  }
  return std::nullopt;
}

std::optional<std::string> return_probe_hazard(std::string_view status, const ProbedKernel& kernel) {
  // Nothing shows whether seccomp lets the system call through, short of a process dying of it. It does from 6.14.
  std::string_view release = kernel.release;
  const auto major = parse_number(take_until(release, '.')).value_or(0);
  const auto minor = parse_number(release.substr(0, release.find_first_not_of("0123456789"))).value_or(0);
  const bool mended = major > 6 || (major == 6 && minor >= 14);
  const auto seccomp = status_row(status, "Seccomp");
  if (kernel.returns_by_system_call && !mended && !seccomp.empty() && seccomp != "0") {
    return "on this kernel its seccomp filter could kill it at a return probe";
  }
  if (!kernel.returns_by_system_call && has_shadow_stack(status)) {
    return "on this kernel a return probe would break its shadow stack";
  }
  return std::nullopt;
}

}  // namespace memscout::profile
