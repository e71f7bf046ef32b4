#include "agent/profile/malloc_probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <malloc_stacks.skel.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <thread>

#include "agent/host/files.h"
#include "memscout/owned.h"

namespace memscout::profile {
namespace {

bool is_defined(std::optional<std::uint64_t> address) { return address.has_value(); }

struct AllocatorFunction {
  std::string_view name;
  const char* program;
  bool returns_block = true;
};

// The frees come first, so that no block is sampled while its free would go unseen.
constexpr std::array kAllocatorFunctions{
    AllocatorFunction{"free", "enter_free", false},
    AllocatorFunction{"dallocx", "enter_free", false},
    AllocatorFunction{"sdallocx", "enter_free", false},
    AllocatorFunction{"realloc", "enter_realloc"},
    AllocatorFunction{"rallocx", "enter_realloc"},
    AllocatorFunction{"calloc", "enter_calloc"},
    AllocatorFunction{"memalign", "enter_memalign"},
    AllocatorFunction{"aligned_alloc", "enter_memalign"},
    AllocatorFunction{"posix_memalign", "enter_posix_memalign"},
    AllocatorFunction{"mallocx", "enter_malloc"},
    AllocatorFunction{"malloc", "enter_malloc"},
};
/// Rust programs and some others link jemalloc under a prefix.
constexpr std::array<std::string_view, 3> kAllocatorPrefixes{"", "_rjem_", "je_"};
/// jemalloc has its own operators, which call neither malloc nor free. Its `new` cannot be probed: an exception
/// thrown through a return probe ends the process. A block from its malloc can still reach its `delete`.
const std::array<std::string, 5> kAllocatorOperators{"_Znwm", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm"};

/// Starts with an instruction that the kernel has to single-step, which is the slower kind of probe.
#ifdef __x86_64__
[[gnu::naked, gnu::noinline]] void timed_probe_target() { asm("mov %rdi, %rax; ret"); }
#else
void timed_probe_target() {}
#endif

}  // namespace

Result<std::unique_ptr<MallocProbes>> MallocProbes::load(const Tracer& tracer) {
  std::unique_ptr<MallocProbes> probes(new MallocProbes);
  probes->programs_ = malloc_stacks_bpf__open();
  if (probes->programs_ == nullptr) return fail_errno("opening the BPF program");
  probes->programs_->rodata->memory_on_v1 = tracer.cgroup_v1();
  if (auto shared = tracer.share_maps(probes->programs_->obj); !shared) return tl::unexpected(shared.error());
  if (const int error = malloc_stacks_bpf__load(probes->programs_))
    return fail_errno("loading the BPF program", -error);
  if (auto timed = probes->time_a_hit(); !timed) return tl::unexpected(timed.error());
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

Result<void> MallocProbes::time_a_hit() {
  constexpr int kCalls = 500;
  void (*volatile target)() = timed_probe_target;
  const auto address = reinterpret_cast<std::uint64_t>(target);
  const auto map = parse_memory_map(host::read_file("/proc/self/maps").value_or(""), {});
  const auto* code = find_mapping(map, address);
  if (code == nullptr) return fail("/proc/self/maps does not show our own code");
  const Owned<bpf_link, bpf_link__destroy> link(bpf_program__attach_uprobe(
      programs_->progs.enter_free, false, 0, "/proc/self/exe", address - code->start + code->offset));
  if (!link) return fail_errno("attaching a uprobe");
  target();  // the first hit sets up the page for single-stepping
  const auto started = thread_cpu_time();
  for (int call = 0; call < kCalls; ++call) target();
  hit_cost_ = Seconds(thread_cpu_time() - started) / kCalls;
  own_hits_ = hits();
  return {};
}

std::uint64_t MallocProbes::hits() const {
  const std::uint32_t first = 0;
  std::vector<std::uint64_t> by_cpu(std::max(libbpf_num_possible_cpus(), 0));
  if (!by_cpu.empty()) bpf_map_lookup_elem(bpf_map__fd(programs_->maps.probe_hits), &first, by_cpu.data());
  return std::reduce(by_cpu.begin(), by_cpu.end());
}

Seconds MallocProbes::cost() const { return hit_cost_ * static_cast<double>(minus_or_zero(hits(), own_hits_)); }

Bytes MallocProbes::live_bytes(int pid, std::uint64_t address) const {
  const allocation_key key{static_cast<std::uint64_t>(pid), address};
  Bytes bytes = 0;
  bpf_map_lookup_elem(bpf_map__fd(programs_->maps.live_allocations), &key, &bytes);
  return bytes;
}

/// False if the module has no allocator.
Result<bool> MallocProbes::attach_module(int pid, const Module& module) {
  std::vector<std::string> names(kAllocatorOperators.begin() + 1, kAllocatorOperators.end());
  std::vector<AllocatorFunction> functions(names.size(), kAllocatorFunctions.front());
  for (const auto& function : kAllocatorFunctions) {
    for (const auto prefix : kAllocatorPrefixes) {
      names.push_back(fmt::format("{}{}", prefix, function.name));
      functions.push_back(function);
    }
  }
  const auto addresses = find_symbols(module.elf(), names);
  const auto mallocs = std::span(addresses).last(kAllocatorPrefixes.size());
  if (std::ranges::none_of(mallocs, is_defined)) return false;

  // By our descriptor: the kernel would look a path up without regard for the container's root.
  const auto path = fmt::format("/proc/self/fd/{}", module.elf().raw().fd());
  std::set<std::uint64_t> probed;  // one function can have several names
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto offset = addresses[index] ? module.elf().offset_of(*addresses[index]) : std::nullopt;
    if (!offset || !probed.insert(*offset).second) continue;
    for (const bool on_return : {true, false}) {
      if (on_return && !functions[index].returns_block) continue;
      const auto* name = on_return ? "leave_allocator" : functions[index].program;
      auto* link = bpf_program__attach_uprobe(bpf_object__find_program_by_name(programs_->obj, name), on_return, pid,
                                              path.c_str(), *offset);
      if (link == nullptr) return fail_errno(fmt::format("attaching a uprobe to {}", names[index]));
      (names[index].ends_with("malloc") || names[index].ends_with("free") ? hot_links_ : other_links_).push_back(link);
    }
  }
  return true;
}

Result<MallocProbes::Attached> MallocProbes::attach(Process& process) {
  // An allocator that replaces the C library's is the one in use, and the loader's own is only for starting up.
  std::multimap<int, const Module*> modules;
  for (const auto& mapping : process.map()) {
    const auto file = mapping.path.substr(mapping.path.rfind('/') + 1);
    const int rank = file.starts_with("ld-") ? 2 : file.starts_with("libc.") || file.starts_with("libc-") ? 1 : 0;
    if (const auto* module = process.first_code(mapping).first.module) modules.emplace(rank, module);
  }
  for (const auto& [rank, module] : modules) {
    const auto found = attach_module(process.pid(), *module);
    if (!found) return tl::unexpected(found.error());
    if (!*found) continue;
    const std::array<std::string, 2> marks{kAllocatorOperators.front(), "mallocx"};
    return Attached{.misses_operator_new = std::ranges::all_of(find_symbols(module->elf(), marks), is_defined)};
  }
  return fail("none of its files has a symbol for malloc");
}

}  // namespace memscout::profile
