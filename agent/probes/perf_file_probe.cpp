#include "agent/probes/perf_file_probe.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "agent/base/descriptor.h"
#include "agent/probes/program.h"
#include "bpf/jvm_counters.h"

#include <jvm_counters.skel.h>

namespace memscout::probes {
namespace {

Result<Program<jvm_counters_bpf>> load_jvm_counters() {
  const auto confinement = read_confinement();
  return KernelTypes::load().and_then([&](const KernelTypes& types) -> Result<Program<jvm_counters_bpf>> {
    if (!types.has_enum("bpf_iter_task_type")) return fail("kernels before 6.1 cannot iterate over one process");
    return load_program<jvm_counters_bpf>({types, confinement, false, false}, {}, [](jvm_counters_bpf&) {});
  });
}

/// Runs an iterator over the first thread of a process.
Result<void> iterate_over(int pid, const bpf_program* program) {
  bpf_iter_link_info scope{};
  scope.task.tid = static_cast<__u32>(pid);
  const bpf_iter_attach_opts options{.sz = sizeof options, .link_info = &scope, .link_info_len = sizeof scope};
  const Owned<bpf_link, bpf_link__destroy> link(bpf_program__attach_iter(program, &options));
  const Descriptor iterator(link ? bpf_iter_create(bpf_link__fd(link.get())) : -1);
  char unused = 0;
  if (!iterator || ::read(iterator.get(), &unused, 1) < 0) return fail_errno("running an iterator");
  return {};
}

}  // namespace

struct PerfFileProbe::Loaded {
  Result<Program<jvm_counters_bpf>> program = load_jvm_counters();
};

PerfFileProbe::PerfFileProbe() = default;
PerfFileProbe::~PerfFileProbe() = default;

Result<void> PerfFileProbe::refresh(int pid, std::span<std::byte> copy) {
  const auto denied = [](std::string_view why) {
    return tl::unexpected(Error{fmt::format("the agent may not read other processes, and {}", why), EACCES});
  };
  if (!loaded_) loaded_ = std::make_unique<Loaded>();
  if (!loaded_->program) return denied(fmt::format("BPF cannot do it: {}", loaded_->program.error().message));
  const auto& programs = (*loaded_->program)->progs;
  auto& globals = *(*loaded_->program)->bss;
  globals.start = globals.cached_pages = globals.copied_pages = 0;
  const auto ran =
      iterate_over(pid, programs.find_counters).and_then([&] { return iterate_over(pid, programs.copy_counters); });
  if (!ran) return denied(fmt::format("BPF cannot do it: {}", ran.error().message));
  if (globals.start == 0) {
    return denied("the JVM has no hsperfdata file, as with a read-only /tmp or -XX:+PerfDisableSharedMem");
  }
  for (std::size_t page = 0; page < std::min<std::size_t>(JVM_COUNTER_PAGES, copy.size() / JVM_COUNTER_PAGE_BYTES);
       ++page) {
    if ((globals.copied_pages >> page & 1U) == 0) continue;
    std::memcpy(&copy[page * JVM_COUNTER_PAGE_BYTES], globals.pages[page], JVM_COUNTER_PAGE_BYTES);
  }
  return {};
}

}  // namespace memscout::probes
