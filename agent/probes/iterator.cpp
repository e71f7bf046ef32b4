#include "agent/probes/iterator.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include <array>

#include "agent/base/descriptor.h"

namespace memscout::probes {

Result<void> sees_all_tasks(const LoadContext& context) {
  if (context.confinement.host_pid_namespace) return {};
  return fail("outside the host's pid namespace it sees only its own tasks; set hostPID, or --pid=host");
}

Result<std::string> run_iterator(const bpf_link* link) {
  const Descriptor iterator(bpf_iter_create(bpf_link__fd(link)));
  if (!iterator) return fail_errno("starting an iterator");
  std::string written;
  std::array<char, 16384> buffer;
  // Reading is what runs it, even if it writes nothing. The kernel breaks off long runs with EAGAIN.
  while (const auto length = ::read(iterator.get(), buffer.data(), buffer.size())) {
    if (length > 0) written.append(buffer.data(), static_cast<std::size_t>(length));
    if (length < 0 && errno != EAGAIN && errno != EINTR) return fail_errno("running an iterator");
  }
  return written;
}

}  // namespace memscout::probes
