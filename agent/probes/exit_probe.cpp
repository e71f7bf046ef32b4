#include "agent/probes/exit_probe.h"

#include <sys/wait.h>

#include <chrono>
#include <utility>

#include "memscout/bpf_exits.h"

namespace memscout::probes {

ExitProbe::ExitProbe(const LoadContext& context)
    : program_(
          attached(load_program<exits_bpf>(context, {"sched_process_exit"}, [](exits_bpf&) {}), context.confinement)) {
  if (!program_) return;
  ring_.reset(ring_buffer__new(bpf_map__fd((*program_)->maps.events), on_event, this, nullptr));
  if (!ring_) program_ = refusal("mapping its ring buffer", errno, context.confinement);
}

std::vector<ProcessExit> ExitProbe::take() {
  if (ring_) ring_buffer__consume(ring_.get());
  return std::exchange(exits_, {});
}

ProbeStatus ExitProbe::status() const { return status_of("exits", program_); }

int ExitProbe::on_event(void* self, void* data, std::size_t /*size*/) {
  using std::chrono::nanoseconds;
  const auto& event = *static_cast<const exit_event*>(data);
  const auto ago =
      std::chrono::steady_clock::now().time_since_epoch() - nanoseconds(static_cast<__s64>(event.ended_ns));
  ProcessExit exit{.cgroup = event.cgroup,
                   .parent_cgroup = event.parent_cgroup,
                   .lived = nanoseconds(event.ended_ns - event.started_ns),
                   .ending = {.time = std::chrono::system_clock::now() - ago},
                   .pid = static_cast<int>(event.pid),
                   .is_child = event.is_child != 0};
  const auto status = static_cast<int>(event.status);
  if (WIFEXITED(status)) {
    exit.ending.exit_code = WEXITSTATUS(status);
  } else {
    exit.ending.signal = WTERMSIG(status);
  }
  static_cast<ExitProbe*>(self)->exits_.push_back(exit);
  return 0;
}

}  // namespace memscout::probes
