#include "agent/profile/watched_process.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "agent/base/files.h"
#include "agent/base/text.h"
#include "agent/profile/sources/malloc_probes.h"

namespace memscout::profile {
namespace {

AgedAmount aged(const HeldSample& sample, Youth youth) {
  return sample.born > youth.since ? AgedAmount{.young = sample.weight()} : AgedAmount{.old = sample.weight()};
}

std::uint64_t tally_increases(Process& process, const AmountByTrace& before, const AmountByTrace& now,
                              StackTally& tally) {
  std::uint64_t total = 0;
  for (const auto& [trace, amount] : now) {
    const auto earlier = before.find(trace);
    const auto increase = minus_or_zero(amount, earlier == before.end() ? 0 : earlier->second);
    if (increase > 0) tally.add(process, trace, {.old = increase});
    total += increase;
  }
  return total;
}

}  // namespace

std::optional<ProcessUse> ProcessUse::parse(std::string_view status) {
  const KeyedNumbers rows(status);
  if (!rows["RssAnon"]) return std::nullopt;
  return ProcessUse{*rows["RssAnon"] + rows["VmSwap"].value_or(0), rows["RssShmem"].value_or(0),
                    rows["Threads"].value_or(0)};
}

std::unique_ptr<WatchedProcess> WatchedProcess::open(const std::filesystem::path& procfs, int pid,
                                                     ModuleCache& modules) {
  auto process = Process::open(procfs, pid, modules);
  const auto use = process ? ProcessUse::parse((*process)->read("status").value_or("")) : std::nullopt;
  if (!use) return nullptr;
  std::unique_ptr<WatchedProcess> watched(new WatchedProcess(std::move(*process), *use));
  const auto reached =
      watched->process_->refresh_map().and_then([&] { return watched->process_->open_file("pagemap"); });
  if (!reached && reached.error().gone()) return nullptr;
  watched->denied_ = !reached;
  watched->open_tmpfs_growth();
  return watched;
}

std::optional<ProcessUse> WatchedProcess::use() const {
  return ProcessUse::parse(process_->read("status").value_or(""));
}

bool WatchedProcess::may_have_go_code() {
  const auto program = process_->read_link("exe");
  return std::ranges::any_of(process_->map(), [&](const Mapping& mapping) {
    const auto* module = process_->first_code(mapping).first.module;
    return module != nullptr ? module->is_go() : mapping.executable && mapping.path == program;
  });
}

bool WatchedProcess::read_earlier_pages(Bytes& bytes_left, const std::stop_token& stop) {
  const auto page_map = process_->open_file("pagemap");
  return !page_map || earlier_pages_.read(*page_map, process_->map(), bytes_left, stop);
}

/// 0 if it is no longer held.
std::uint64_t WatchedProcess::held_amount(stack_stream stream, std::uint64_t subject, HeldSample& sample,
                                          const RawFile& page_map, const MallocProbes* probes) {
  if (stream == STREAM_ALLOCATIONS) return probes != nullptr ? probes->live_bytes(process_->pid(), subject) : 0;
  if (stream == STREAM_THREADS) {
    return ::faccessat(process_->folder(), fmt::format("task/{}", subject).c_str(), F_OK, 0) == 0 ? 1 : 0;
  }
  const auto pages = stream == STREAM_REGIONS ? kRegionPages : 1;
  if (const auto* mapping = sample.stack ? find_mapping(process_->map(), subject * pages * kPageBytes) : nullptr) {
    if (!mapping->kind) return 0;
    sample.mapping = *mapping->kind;
    sample.mapped_file = mapping->path;
    const auto* toucher = process_->code_at(sample.stack->ip).module;
    if (sample.mapping == MappingKind::anonymous && toucher != nullptr && toucher->is_go())
      sample.mapping = MappingKind::heap;
  }
  const bool shared = sample.mapping == MappingKind::shared_memory;
  return count_new_pages(page_map, earlier_pages_, subject * pages, pages, shared) * kPageBytes;
}

void WatchedProcess::check_samples(Clock::time_point born_before, bool everything, const MallocProbes* probes) {
  std::optional<RawFile> page_map;
  for (const auto stream : {STREAM_REGIONS, STREAM_PAGES, STREAM_THREADS, STREAM_ALLOCATIONS}) {
    auto& samples = ledger_.samples(stream);
    for (auto entry = samples.begin(); entry != samples.end();) {
      auto& [subject, sample] = *entry;
      if (!everything && (!sample.stack || sample.born >= born_before)) {
        ++entry;
        continue;
      }
      if (!page_map) {  // opened anew each time, since an open one does not follow exec
        page_map = process_->open_file("pagemap").value_or(RawFile());
        std::ignore = process_->refresh_map();
      }
      sample.amount = held_amount(stream, subject, sample, *page_map, probes);
      const bool small_pages = stream == STREAM_REGIONS && sample.amount < kRegionPages * kPageBytes / 2;
      if (sample.stack && sample.amount > 0 && !small_pages) sample.trace = unwind(*sample.stack, *process_);
      sample.stack.reset();
      if (stream == STREAM_REGIONS && !sample.trace.empty()) {  // a huge page, which has no samples of its own pages
        auto& pages = ledger_.samples(STREAM_PAGES);
        pages.erase(pages.lower_bound(subject * kRegionPages), pages.lower_bound((subject + 1) * kRegionPages));
      }
      entry = sample.amount > 0 ? std::next(entry) : samples.erase(entry);
    }
  }
}

void WatchedProcess::tally(stack_stream stream, Youth youth, StackTally& tally, std::optional<MappingKind> leave_out) {
  for (const auto& [subject, sample] : ledger_.samples(stream)) {
    if (!sample.trace.empty() && sample.mapping != leave_out) tally.add(*process_, sample.trace, aged(sample, youth));
  }
}

void WatchedProcess::find_go_runtime() {
  const auto program = process_->read_link("exe");
  if (program_ == program) return;
  const auto mapping = std::ranges::find_if(
      process_->map(), [&](const Mapping& next) { return next.executable && next.path == program; });
  if (mapping == process_->map().end()) return;
  program_ = program;
  go_.reset();
  first_heap_.reset();
  first_goroutines_.reset();
  const auto [code, address] = process_->first_code(*mapping);
  if (code.module != nullptr && code.module->is_go()) go_ = GoRuntime::find(*process_, code, address);
}

std::optional<WatchedProcess::GoHeapGrowth> WatchedProcess::tally_go(StackTally& heap, StackTally& goroutines,
                                                                     Notes& notes, const std::stop_token& stop) {
  find_go_runtime();
  if (!go_) return std::nullopt;
  if (const auto live = *go_ ? (*go_)->read_goroutines(stop) : std::nullopt) {
    if (!first_goroutines_) first_goroutines_ = live;
    tally_increases(*process_, *first_goroutines_, *live, goroutines);
  }
  const auto now = go_->and_then([&](const GoRuntime& runtime) { return runtime.read_heap(stop); });
  if (!now) {
    notes.insert(
        fmt::format("The Go heap profile of {} cannot be used, because {}. Page faults are used instead, which "
                    "in Go often blame the code that allocates most.",
                    process_->command(), now.error().message));
    return std::nullopt;
  }
  if (!first_heap_) first_heap_ = *now;
  return GoHeapGrowth{tally_increases(*process_, first_heap_->bytes, now->bytes, heap),
                      now->published != first_heap_->published};
}

/// A file that is filled with write() causes no faults.
std::map<std::string, Bytes> WatchedProcess::open_tmpfs_growth() {
  constexpr std::size_t kMostFiles = 1024;
  constexpr Bytes kBlockBytes = 512;
  std::map<std::string, Bytes> growth;
  for (const int number : list_numbers(*process_, "fd", kMostFiles)) {
    const auto link = fmt::format("fd/{}", number);
    const auto path = process_->read_link(link);
    if (!process_->tmpfs().may_hold(path)) continue;  // asking a network file system could block
    const RawFile file(Descriptor(::openat(process_->folder(), link.c_str(), O_PATH | O_CLOEXEC)));
    struct statfs system {};
    if (::fstatfs(file.fd(), &system) != 0 || system.f_type != TMPFS_MAGIC) continue;
    const Bytes bytes = file.status().st_blocks * kBlockBytes;
    if (first_file_bytes_.size() < kMostFiles) first_file_bytes_.try_emplace(path, bytes);
    if (const auto first = first_file_bytes_.find(path); first != first_file_bytes_.end() && bytes > first->second) {
      growth[path] = bytes - first->second;
    }
  }
  return growth;
}

std::optional<ProcessGrowth> WatchedProcess::growth(Youth youth) {
  constexpr std::size_t kMostMappings = 8;
  const auto now = use();
  if (!now) return std::nullopt;
  ProcessGrowth growth{
      .pid = process_->pid(),
      .command = process_->command(),
      .growth_bytes = static_cast<std::int64_t>(now->private_bytes + now->shared_bytes - first_use_.private_bytes -
                                                first_use_.shared_bytes),
      .growth_threads = static_cast<std::int64_t>(now->threads - first_use_.threads),
  };
  std::map<std::pair<MappingKind, std::string>, AgedAmount> mappings;
  for (const auto stream : {STREAM_PAGES, STREAM_REGIONS}) {
    for (const auto& [subject, sample] : ledger_.samples(stream)) {
      if (!sample.trace.empty()) mappings[{sample.mapping, sample.mapped_file}] += aged(sample, youth);
    }
  }
  for (const auto& [path, bytes] : open_tmpfs_growth()) mappings[{MappingKind::shared_memory, path}] = {.old = bytes};
  if (denied_)
    mappings[{MappingKind::shared_memory, ""}] = {.old = minus_or_zero(now->shared_bytes, first_use_.shared_bytes)};
  for (const auto& [mapping, amount] : mappings) {
    const auto bytes = amount.still_held(youth.share);
    if (bytes > 0) growth.mappings.push_back({mapping.first, printable(mapping.second), bytes});
  }
  std::ranges::stable_sort(growth.mappings, std::greater{}, &MappingGrowth::growth);
  growth.mappings.resize(std::min(growth.mappings.size(), kMostMappings));
  return growth;
}

std::vector<ThreadGroup> WatchedProcess::thread_groups(Clock::time_point now) {
  const auto& births = ledger_.samples(STREAM_THREADS);
  std::map<Trace, std::string> creators;
  return census_.take(*process_, now, [&](int thread) -> ThreadCensus::Birth {
    const auto birth = births.find(thread);
    if (birth == births.end() || birth->second.trace.empty()) return {};
    const auto [creator, added] = creators.try_emplace(birth->second.trace);
    if (added) {
      const auto frames = process_->name(birth->second.trace);
      creator->second = frames[blamed_frame(frames)].label();
    }
    return {creator->second, birth->second.weight()};
  });
}

}  // namespace memscout::profile
