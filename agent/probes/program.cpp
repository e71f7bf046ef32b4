#include "agent/probes/program.h"

#include <cstdlib>

namespace memscout::probes {

void quieten_libbpf() {
  if (::secure_getenv("MEMSCOUT_DEBUG_BPF") == nullptr) libbpf_set_print(nullptr);
}

tl::unexpected<Error> refusal(const char* step, int code, const Confinement& confinement) {
  if (const auto cause = explain_denial(confinement, code); !cause.empty()) return tl::unexpected(Error{cause, code});
  auto error = fail_errno(fmt::format("{} failed", step), code);
  error.value().message += "; set MEMSCOUT_DEBUG_BPF=1 for the kernel's account";
  return error;
}

}  // namespace memscout::probes
