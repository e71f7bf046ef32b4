#include "agent/probes/oom_probe.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "agent/base/text.h"
#include "agent/probes/map_reader.h"
#include "memscout/bpf_shared.h"

namespace memscout::probes {

OomProbe::OomProbe(const LoadContext& context)
    : program_(attached(load_program<oom_bpf>(context, {"signal_generate", "mark_victim"}, [](oom_bpf&) {}),
                        context.confinement)) {
  if (!program_) return;
  ring_.reset(ring_buffer__new(bpf_map__fd((*program_)->maps.events), on_event, this, nullptr));
  if (!ring_) program_ = refusal("mapping its ring buffer", errno, context.confinement);
}

int OomProbe::descriptor() const { return ring_ ? ring_buffer__epoll_fd(ring_.get()) : -1; }

std::vector<TracedOomKill> OomProbe::take() {
  if (ring_) ring_buffer__consume(ring_.get());
  return std::exchange(kills_, {});
}

ProbeStatus OomProbe::status() const { return status_of("oom", program_); }

int OomProbe::on_event(void* self, void* data, std::size_t size) {
  oom_event event{};
  std::memcpy(&event, data, std::min(size, sizeof event - 1));  // the names keep a NUL at their end
  const Bytes page_bytes = ::getpagesize();
  const auto bytes = [&](__s64 pages) { return std::max<__s64>(pages, 0) * page_bytes; };

  TracedOomKill kill{
      .victim = {.pid = static_cast<int>(event.pid),
                 .command = printable({event.command, ::strnlen(event.command, sizeof event.command)}),
                 .anon = bytes(event.anon_pages),
                 .shmem = bytes(event.shmem_pages),
                 .file = bytes(event.file_pages),
                 .page_tables = event.page_table_bytes},
      .tightest_cgroup = event.tightest_cgroup,
      .tightest_usage = event.tightest_usage_pages * page_bytes,
      .tightest_limit = event.tightest_limit_pages * page_bytes,
      .tightest_kernel = bytes(event.tightest_kernel_pages),
      .trigger_nodes = nodes_of_mask(event.trigger_nodes),
      .whole_group = event.whole_group != 0,
  };
  if (event.trigger_cgroup != 0) kill.trigger_cgroup = event.trigger_cgroup;
  const char* name = event.names;
  for (__u32 level = 0; level < event.levels; ++level, name += std::strlen(name) + 1) {
    kill.cgroups.emplace(kill.cgroups.begin(), event.cgroups[level], name);
  }
  static_cast<OomProbe*>(self)->kills_.push_back(std::move(kill));
  return 0;
}

}  // namespace memscout::probes
