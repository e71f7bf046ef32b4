#include "agent/profile/sources/malloc_probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <malloc_stacks.skel.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "agent/base/owned.h"
#include "agent/process/regions.h"
#include "agent/profile/arch/machine.h"
#include "agent/profile/stacks/stack_program.h"

namespace memscout::profile {
namespace {

constexpr int kHitsPerBlock = 3;  // into malloc, out of it, and into free

Result<Seconds> time_probe_hit(const bpf_program* program, void (*function)()) {
  constexpr int kCalls = 500;
  const auto address = reinterpret_cast<std::uint64_t>(function);
  std::optional<Region> code;
  each_region(RawFile(Descriptor(::open("/proc/self/maps", O_RDONLY | O_CLOEXEC))), [&](const Region& region) {
    if (AddressRange{region.start, region.end}.contains(address)) code = region;
  });
  if (!code) return fail("/proc/self/maps does not show our own code");
  const Owned<bpf_link, bpf_link__destroy> link(
      bpf_program__attach_uprobe(program, false, 0, "/proc/self/exe", address - code->start + code->offset));
  if (!link) return fail_errno("attaching a uprobe");
  void (*volatile call)() = function;
  call();  // the first hit sets up the page for single-stepping
  const auto started = thread_cpu_time();
  for (int count = 0; count < kCalls; ++count) call();
  return Seconds(thread_cpu_time() - started) / kCalls;
}

}  // namespace

Result<std::unique_ptr<MallocProbes>> MallocProbes::load(const Tracer& tracer) {
  std::unique_ptr<MallocProbes> probes(new MallocProbes);
  auto programs = load_stack_program<malloc_stacks_bpf>(tracer, {});
  if (!programs) return tl::unexpected(programs.error());
  probes->programs_ = programs->release();
  const auto stepped = time_probe_hit(probes->programs_->progs.enter_free, stepped_probe_target);
  const auto emulated = time_probe_hit(probes->programs_->progs.enter_free, emulated_probe_target);
  if (!stepped || !emulated) return tl::unexpected(stepped ? emulated.error() : stepped.error());
  probes->stepped_hit_ = *stepped;
  probes->emulated_hit_ = *emulated;
  probes->own_hits_ = probes->hits();
  return probes;
}

MallocProbes::~MallocProbes() {
  // Each detachment waits for RCU grace periods, some of which they can share. The workload is relieved first.
  for (const auto* links : {&hot_links_, &other_links_}) {
    std::vector<std::jthread> closers;
    closers.reserve(links->size());
    for (auto* link : *links) closers.emplace_back([link] { bpf_link__destroy(link); });
  }
  malloc_stacks_bpf__destroy(programs_);
}

Seconds MallocProbes::block_cost(const Allocator& allocator) const {
  return stepped_hit_ * allocator.stepped_entries + emulated_hit_ * (kHitsPerBlock - allocator.stepped_entries);
}

std::uint64_t MallocProbes::hits() const {
  const std::uint32_t first = 0;
  std::vector<std::uint64_t> by_cpu(std::max(libbpf_num_possible_cpus(), 0));
  if (!by_cpu.empty()) bpf_map_lookup_elem(bpf_map__fd(programs_->maps.probe_hits), &first, by_cpu.data());
  return std::reduce(by_cpu.begin(), by_cpu.end());
}

Seconds MallocProbes::cost() const { return hit_cost_ * static_cast<double>(workload_hits()); }

Bytes MallocProbes::live_bytes(int pid, std::uint64_t address) const {
  const allocation_key key{static_cast<std::uint64_t>(pid), address};
  Bytes bytes = 0;
  bpf_map_lookup_elem(bpf_map__fd(programs_->maps.live_allocations), &key, &bytes);
  return bytes;
}

Result<void> MallocProbes::attach(int pid, const Allocator& allocator) {
  hit_cost_ = std::max(hit_cost_, block_cost(allocator) / kHitsPerBlock);
  // By our descriptor: the kernel would look a path up without regard for the container's root.
  const auto path = fmt::format("/proc/self/fd/{}", allocator.file.raw().fd());
  for (const auto& function : allocator.functions) {
    auto& links = function.name.ends_with("malloc") || function.name.ends_with("free") ? hot_links_ : other_links_;
    for (const bool on_return : {true, false}) {
      if (on_return && !function.returns_block) continue;
      const auto* program =
          bpf_object__find_program_by_name(programs_->obj, on_return ? "leave_allocator" : function.program);
      auto* link = bpf_program__attach_uprobe(program, on_return, pid, path.c_str(), function.offset);
      if (link == nullptr) return fail_errno(fmt::format("attaching a uprobe to {}", function.name));
      links.push_back(link);
    }
  }
  return {};
}

}  // namespace memscout::profile
