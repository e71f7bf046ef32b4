#include "agent/profile/sources/probe_safety.h"

#include <bpf/btf.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "agent/base/files.h"
#include "agent/base/owned.h"
#include "agent/base/text.h"
#include "agent/profile/arch/machine.h"

namespace memscout::profile {
namespace {

using KernelVersion = std::array<std::uint64_t, 3>;

/// Of a release such as "6.12.9+bpo-amd64" or "7.0-rc1".
KernelVersion version_of(std::string_view release) {
  release = release.substr(0, release.find_first_not_of("0123456789."));
  KernelVersion version{};
  for (auto& number : version) number = parse_number(take_until(release, '.')).value_or(0);
  return version;
}

/// Nothing shows whether seccomp lets the system call through, short of a process dying of it. So this goes by the
/// releases that have the fix, and a distribution's own backport of it is not seen.
bool seccomp_spares_return_probes(const KernelVersion& version) {
  return version >= KernelVersion{6, 13, 3} ||
         (version >= KernelVersion{6, 12, 14} && version < KernelVersion{6, 13, 0});
}

}  // namespace

ProbedKernel ProbedKernel::running() {
  utsname name{};
  ::uname(&name);
  const Owned<btf, btf__free> types(btf__load_vmlinux_btf());
  const auto may_have = [&](const char* function) {
    return !types || btf__find_by_name_kind(types.get(), function, BTF_KIND_FUNC) > 0;
  };
  return {name.release, std::ranges::any_of(native::kReturnProbeSystemCalls, may_have)};
}

std::optional<std::string> go_hazard(const Process& process) {
  for (const auto& path : process.code_files()) {
    const auto elf = process.open_elf(path);
    if (elf && runtimes::go::is_go(*elf)) return "Go moves its stacks, and would crash on a return probe";
    if (!elf || !elf->is_whole())
      return fmt::format("{} cannot be read to rule out Go code, which a return probe crashes", printable(path));
  }
  return std::nullopt;
}

std::optional<std::string> return_probe_hazard(std::string_view status, const ProbedKernel& kernel) {
  const bool mended = seccomp_spares_return_probes(version_of(kernel.release));
  const auto seccomp = status_row(status, "Seccomp");
  if (kernel.returns_by_system_call && !mended && !seccomp.empty() && seccomp != "0") {
    return "on this kernel its seccomp filter could kill it at a return probe";
  }
  if (!kernel.returns_by_system_call && may_have_shadow_stack(status)) {
    return "on this kernel a return probe would break its shadow stack";
  }
  return std::nullopt;
}

}  // namespace memscout::profile
