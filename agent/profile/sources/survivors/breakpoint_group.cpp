#include "agent/profile/sources/survivors/breakpoint_group.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace memscout::profile::survivors {
namespace {

Result<Descriptor> open_breakpoint(int thread, Address address, Trigger trigger, int leader) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_BREAKPOINT;
  attributes.size = sizeof attributes;
  attributes.bp_type = trigger == Trigger::write ? HW_BREAKPOINT_W : HW_BREAKPOINT_X;
  attributes.bp_addr = address;
  attributes.bp_len = sizeof(Address);  // also what x86-64 wants for a breakpoint on code
  attributes.sample_period = 1;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.disabled = 1;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  Descriptor event(
      static_cast<int>(::syscall(SYS_perf_event_open, &attributes, thread, -1, leader, PERF_FLAG_FD_CLOEXEC)));
  if (!event) return fail_errno("the kernel refuses a hardware breakpoint");
  return event;
}

Result<void> arm_for(const Descriptor& event, std::uint32_t hits) {
  if (hits == 0) return fail("a breakpoint needs a limit of hits");  // the kernel takes 0 for no limit
  if (::ioctl(event.get(), PERF_EVENT_IOC_REFRESH, hits) != 0) return fail_errno("arming a breakpoint");
  return {};
}

}  // namespace

Result<BreakpointGroup> BreakpointGroup::open(int thread, std::span<const Breakpoint> breakpoints, int program,
                                              Trigger trigger) {
  BreakpointGroup group;
  for (const auto& [address, hits] : breakpoints) {
    const bool leads = group.events_.empty();
    auto event = open_breakpoint(thread, address, trigger, leads ? -1 : group.events_.front().get());
    if (!event) return tl::unexpected(event.error());
    if (::ioctl(event->get(), PERF_EVENT_IOC_SET_BPF, program) != 0) {
      return fail_errno("the kernel refuses a BPF program on a breakpoint");
    }
    if (leads) {
      group.hits_of_leader_ = hits;
    } else if (const auto armed = arm_for(*event, hits); !armed) {  // it waits for its leader
      return tl::unexpected(armed.error());
    }
    group.events_.push_back(std::move(*event));
  }
  return group;
}

Result<void> BreakpointGroup::arm() {
  const auto hits = std::exchange(hits_of_leader_, std::nullopt);
  if (!hits) return fail("breakpoints are armed only once");
  return arm_for(events_.front(), *hits);
}

Result<std::vector<std::uint64_t>> BreakpointGroup::times_in_place() const {
  std::vector<std::uint64_t> times;
  for (const auto& event : events_) {
    struct {
      std::uint64_t count = 0, time_running = 0;
    } reading;
    if (::read(event.get(), &reading, sizeof reading) != sizeof reading) return fail_errno("reading a breakpoint");
    times.push_back(reading.time_running);
  }
  return times;
}

}  // namespace memscout::profile::survivors
