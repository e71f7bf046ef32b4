#include "agent/probes/fault_events.h"

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace memscout::probes {
namespace {

tl::unexpected<Error> fault_event_refusal(int code, const Confinement& confinement) {
  auto error = fail_errno("opening the perf event of page faults", code);
  if (code == EACCES && !confinement.has(CAP_SYS_ADMIN)) {
    error.value().message +=
        "; Debian's and Ubuntu's kernels want CAP_SYS_ADMIN for it, or kernel.perf_event_paranoid=2";
  } else if (code == EPERM) {
    error.value().message += "; its seccomp profile must allow perf_event_open()";
  }
  return error;
}

}  // namespace

Result<FaultEvents> open_fault_events(const bpf_object* object, const Confinement& confinement) {
  FaultEvents events;
  const auto* program = bpf_object__next_program(object, nullptr);
  if (bpf_program__type(program) != BPF_PROG_TYPE_PERF_EVENT) return events;

  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.size = sizeof attributes;
  attributes.config = PERF_COUNT_SW_PAGE_FAULTS;
  attributes.sample_period = 1;  // the only period that the kernel never throttles
  for (int cpu = 0; cpu < libbpf_num_possible_cpus(); ++cpu) {
    Descriptor event(static_cast<int>(::syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!event && errno == ENODEV) continue;  // it is offline
    if (!event || ::ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)) != 0) {
      return fault_event_refusal(errno, confinement);
    }
    events.push_back(std::move(event));
  }
  return events;
}

}  // namespace memscout::probes
