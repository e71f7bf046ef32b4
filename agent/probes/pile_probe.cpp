#include "agent/probes/pile_probe.h"

#include <algorithm>
#include <cstring>
#include <span>

#include <unistd.h>
#include "agent/base/text.h"
#include "agent/probes/iterator.h"
#include "agent/probes/map_reader.h"
#include "agent/probes/pile_names.h"

namespace memscout::probes {
namespace {

/// libbpf and the kernel refuse options whose padding is not zero, and an initialiser leaves that as it was.
template <typename Options>
void zero_with_padding(Options& options) {
  std::memset(&options, 0, sizeof options);
}

/// Runs a program that is attached to nothing, and gives what it returned.
Result<bool> run_once(const bpf_program* program, std::string_view purpose) {
  bpf_test_run_opts run;
  zero_with_padding(run);
  run.sz = sizeof run;
  if (const int error = bpf_prog_test_run_opts(bpf_program__fd(program), &run)) return fail_errno(purpose, -error);
  return run.retval != 0;
}

Result<Program<piles_bpf>> load_piles(const LoadContext& context, bool visits_one_process) {
  if (auto seen = sees_all_tasks(context); !seen) return tl::unexpected(seen.error());
  return load_program<piles_bpf>(context, {}, [&](piles_bpf& program) {
    bpf_program__set_autoload(program.progs.visit_mapping, visits_one_process);
    bpf_program__set_autoload(program.progs.walk_mappings, !visits_one_process);
  });
}

Result<Program<slabs_bpf>> load_slabs(const LoadContext& context, const Options& options) {
  return load_program<slabs_bpf>(
      context, {}, [&](slabs_bpf& program) { program.rodata->node_ids = std::ranges::max(options.numa_nodes) + 1; });
}

}  // namespace

PileProbe::PileProbe(const LoadContext& context, const Options& options)
    : visits_one_process_(context.types.has_enum("bpf_iter_task_type")),
      confinement_(context.confinement),
      memory_on_v1_(context.memory_on_v1),
      piles_(load_piles(context, visits_one_process_)),
      slabs_(load_slabs(context, options)) {
  if (piles_) piles_->reset();
}

Result<piles_bpf*> PileProbe::piles_program() {
  if (!piles_) return tl::unexpected(piles_.error());
  if (*piles_) return piles_->get();
  // It has loaded before, so a failure now is for want of memory or descriptors, and the next question tries again.
  return KernelTypes::load()
      .and_then([this](const KernelTypes& types) {
        return load_piles({types, confinement_, memory_on_v1_, /*several_nodes=*/false}, visits_one_process_);
      })
      .map([this](Program<piles_bpf> program) { return (*piles_ = std::move(program)).get(); });
}

Result<PileCounts> PileProbe::descriptors(int pid) {
  return piles_program().and_then(
      [&](piles_bpf* program) { return sort_into_piles(*program, program->progs.visit_descriptor, pid); });
}

const bpf_program* PileProbe::mapping_iterator(const piles_bpf& program) const {
  return visits_one_process_ ? program.progs.visit_mapping : program.progs.walk_mappings;
}

Result<PileCounts> PileProbe::mappings(int pid) {
  return piles_program().and_then(
      [&](piles_bpf* program) { return sort_into_piles(*program, mapping_iterator(*program), pid); });
}

Result<SharedMemoryUse> PileProbe::shared_mappings(int pid) {
  return piles_program().and_then([&](piles_bpf* program) {
    program->bss->wants_shared_memory = true;
    const auto ran = visit(*program, mapping_iterator(*program), pid);
    SharedMemoryUse use;
    const auto read = read_map<__u64, shared_file>(bpf_map__fd(program->maps.shared_files), AfterReading::remove,
                                                   [&](const __u64& /*inode*/, const shared_file& file) {
                                                     use.mapped_size += file.size_bytes;
                                                     use.mapped_resident += file.resident_pages * ::getpagesize();
                                                   });
    return (ran ? read : ran).map([&] { return use; });
  });
}

Result<std::map<std::string, TmpfsUse>> PileProbe::tmpfs_file_systems() {
  const auto program = piles_program();
  if (!program) return tl::unexpected(program.error());
  const auto is_whole = run_once((*program)->progs.list_tmpfs, "listing the tmpfs file systems");
  if (!is_whole) return tl::unexpected(is_whole.error());
  if (!*is_whole) return fail("the file systems changed while they were listed");
  const Bytes page_bytes = ::getpagesize();
  std::map<std::string, TmpfsUse> found;
  for (const auto& tmpfs : std::span((*program)->bss->tmpfs_found, (*program)->bss->tmpfs_count)) {
    const auto [major, minor] = split_device_number(tmpfs.device);
    found[fmt::format("{}:{}", major, minor)] = {.used = tmpfs.used_pages * page_bytes,
                                                 .size = tmpfs.size_pages * page_bytes};
  }
  return found;
}

Result<void> PileProbe::visit(piles_bpf& program, const bpf_program* iterator, int pid) const {
  program.bss->wanted_pid = pid;
  program.bss->has_walked = false;
  bpf_iter_link_info which;
  zero_with_padding(which);
  if (visits_one_process_) which.task.pid = pid;
  bpf_iter_attach_opts options;
  zero_with_padding(options);
  options.sz = sizeof options;
  options.link_info = &which;
  options.link_info_len = sizeof which;
  const Owned<bpf_link, bpf_link__destroy> link(bpf_program__attach_iter(iterator, &options));
  if (!link) return fail_errno("attaching an iterator");

  return run_iterator(link.get()).map([](const std::string& /*nothing*/) {});
}

Result<PileCounts> PileProbe::sort_into_piles(piles_bpf& program, const bpf_program* iterator, int pid) const {
  program.bss->wants_shared_memory = false;
  program.bss->piles_made = 0;
  const auto ran = visit(program, iterator, pid);
  PileCounts counts;
  const auto read = read_map<pile_key, pile_count>(
      bpf_map__fd(program.maps.piles), AfterReading::remove,
      [&](const pile_key& key, const pile_count& pile) { counts[name_of_pile(key, pile)] += pile.count; });
  if (!ran) return tl::unexpected(ran.error());
  return read.map([&] { return std::move(counts); });
}

Result<PileCounts> PileProbe::slab_caches() {
  if (!slabs_) return tl::unexpected(slabs_.error());
  auto& program = **slabs_;
  const auto is_whole = run_once(program.progs.list_caches, "listing the slab caches");
  if (!is_whole) return tl::unexpected(is_whole.error());
  if (!*is_whole) return fail("there are more than {} slab caches", int{MOST_SLAB_CACHES});
  PileCounts counts;
  for (const auto& cache : std::span(program.bss->caches, program.bss->caches_found)) {
    counts[{.kind = PileKind::slab, .type = printable(text_in(cache.name))}] += cache.bytes;
  }
  return counts;
}

void PileProbe::describe(std::vector<ProbeStatus>& statuses) const {
  statuses.push_back(status_of("piles", piles_));
  statuses.push_back(status_of("slabs", slabs_));
}

}  // namespace memscout::probes
