#include "agent/probes/perf_file_probe.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "agent/base/descriptor.h"
#include "agent/base/files.h"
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
  // Both are refused unless their padding is zero too.
  bpf_iter_link_info scope;
  bpf_iter_attach_opts options;
  std::memset(&scope, 0, sizeof scope);
  std::memset(&options, 0, sizeof options);
  scope.task.tid = static_cast<__u32>(pid);
  options.sz = sizeof options;
  options.link_info = &scope;
  options.link_info_len = sizeof scope;
  const Owned<bpf_link, bpf_link__destroy> link(bpf_program__attach_iter(program, &options));
  const Descriptor iterator(link ? bpf_iter_create(bpf_link__fd(link.get())) : -1);
  char unused = 0;
  if (!iterator || ::read(iterator.get(), &unused, 1) < 0) return fail_errno("running an iterator");
  return {};
}

constexpr __u32 kAllCounterPages = (1U << JVM_COUNTER_PAGES) - 1;
constexpr std::uint64_t kCounterPageBytes = JVM_COUNTER_PAGE_BYTES;

/// The counter pages that lie in these pages of the kernel's, both as bits.
__u32 counter_pages_in(__u32 kernel_pages) {
  __u32 pages = 0;
  for (unsigned page = 0; page < JVM_COUNTER_PAGES; ++page) {
    pages |= (kernel_pages >> (page * kCounterPageBytes / ::getpagesize()) & 1U) << page;
  }
  return pages;
}

/// `pages` chooses among those from `start`, as bits.
Result<void> copy_pages(jvm_counters_bpf& program, int pid, std::uint64_t start, __u32 pages,
                        std::span<std::byte> into) {
  auto& globals = *program.bss;
  globals.start = start;
  globals.cached_pages = pages;
  globals.copied_pages = 0;
  return iterate_over(pid, program.progs.copy_counters).map([&] {
    for (std::size_t page = 0; page < JVM_COUNTER_PAGES && page < into.size() / kCounterPageBytes; ++page) {
      if ((globals.copied_pages >> page & 1U) != 0)
        std::memcpy(&into[page * kCounterPageBytes], globals.pages[page], kCounterPageBytes);
    }
  });
}

/// A JVM that cannot make its file, as when its user has no name or /tmp is read-only, keeps the counters in plain
/// memory. HotSpot's variables for their start and end lie side by side. Returns 0 if there are none.
Result<std::uint64_t> find_unshared_block(jvm_counters_bpf& program, int pid) {
  constexpr Bytes kMostVariableBytes = 768 * kKiB;  // half as much again as any version has
  constexpr std::ptrdiff_t kNeighbours = 8;
  constexpr std::uint32_t kMagic = 0xc0c0feca;
  const std::uint64_t first = program.bss->variables_start - ::getpagesize();
  const auto end = std::min<std::uint64_t>(program.bss->variables_end, first + kMostVariableBytes);
  std::vector<std::uint64_t> words, head(kCounterPageBytes / sizeof(std::uint64_t));
  for (auto page = first; page < end; page += kCounterPageBytes) {
    words.assign(head.size(), 0);
    if (const auto copied = copy_pages(program, pid, page, 1, std::as_writable_bytes(std::span(words))); !copied)
      return tl::unexpected(copied.error());
    for (auto word = words.begin(); word != words.end(); ++word) {
      const auto is_its_end = [&](std::uint64_t other) {
        return other == *word + 32 * kKiB || other == *word + 64 * kKiB;
      };
      if (*word < kGiB || *word % kCounterPageBytes != 0 ||
          std::none_of(word - std::min(kNeighbours, word - words.begin()),
                       word + std::min(kNeighbours, words.end() - word), is_its_end))
        continue;
      const bool copied = copy_pages(program, pid, *word, 1, std::as_writable_bytes(std::span(head))).has_value();
      if (copied && static_cast<std::uint32_t>(head.front()) == kMagic) return *word;
    }
  }
  return 0;
}

Result<void> refresh_counters(jvm_counters_bpf& program, PerfFileProbe::Jvm& jvm, std::span<std::byte> copy) {
  auto& found = *program.bss;
  if (!jvm.unshared_block) {
    found.start = found.variables_start = found.variables_end = 0;
    if (auto ran = iterate_over(jvm.pid, program.progs.find_counters); !ran) return ran;
    if (found.start != 0) return copy_pages(program, jvm.pid, found.start, counter_pages_in(found.cached_pages), copy);
  }
  // BPF cannot tell which plain pages are swapped out.
  const auto status = read_file(jvm.folder / "status");
  if (!status) return tl::unexpected(status.error());
  if (KeyedNumbers(*status)["VmSwap"] != 0U) return fail("the JVM has no hsperfdata file and is partly in swap");
  if (!jvm.unshared_block) {
    const auto block = find_unshared_block(program, jvm.pid);
    if (!block) return tl::unexpected(block.error());
    jvm.unshared_block = *block;
  }
  if (jvm.unshared_block == 0U) return fail("no counters were found, as with -XX:-UsePerfData");
  return copy_pages(program, jvm.pid, *jvm.unshared_block, kAllCounterPages, copy);
}

}  // namespace

struct PerfFileProbe::Loaded {
  Result<Program<jvm_counters_bpf>> program = load_jvm_counters();
};

PerfFileProbe::PerfFileProbe() = default;
PerfFileProbe::~PerfFileProbe() = default;

Result<void> PerfFileProbe::refresh(Jvm& jvm, std::span<std::byte> copy) {
  if (!loaded_ || (!loaded_->program && loaded_->program.error().transient())) loaded_ = std::make_unique<Loaded>();
  auto& program = loaded_->program;
  auto refreshed = program ? refresh_counters(**program, jvm, copy) : Result<void>(tl::unexpected(program.error()));
  if (refreshed || refreshed.error().transient()) return refreshed;
  return tl::unexpected(
      Error{"the agent may not read other processes, and BPF does not reach the counters: " + refreshed.error().message,
            EACCES});
}

}  // namespace memscout::probes
