#include "agent/profile/address_space/process.h"

#include <fcntl.h>

#include <set>

#include "agent/base/text.h"
#include "agent/process/workload_files.h"
#include "agent/profile/address_space/page_map.h"

namespace memscout::profile {

Result<void> Process::refresh_map() {
  constexpr int kRestFactor = 50;
  constexpr std::chrono::minutes kMountsInterval{1};
  const bool is_stuck = handle_->watchdog().is_stuck();
  // Tables that were read while it got stuck have holes.
  if (std::exchange(was_stuck_, is_stuck) && !is_stuck) modules_.clear();
  if (is_stuck) return tl::unexpected(Watchdog::stuck_error());
  if (Clock::now() < next_map_read_) return {};
  if (Clock::now() >= next_mounts_read_) {
    const auto mountinfo =
        handle_->open_entry("mountinfo", O_RDONLY).map([](Descriptor file) { return RawFile(std::move(file)); });
    if (!mountinfo && mountinfo.error().transient()) return tl::unexpected(mountinfo.error());
    tmpfs_allowance_.give_back();
    tmpfs_ = TmpfsMounts::read(mountinfo.value_or(RawFile()), tmpfs_allowance_);
    next_mounts_read_ = Clock::now() + kMountsInterval;
  }
  const auto started = thread_cpu_time();  // CPU time, so that waiting on a busy node does not leave the map stale
  const auto maps = handle_->open_maps();
  if (!maps) return tl::unexpected(maps.error());  // the last map then stands
  map_ = {};
  map_allowance_.give_back();
  map_ = read_memory_map(*maps, tmpfs_, map_allowance_);
  if (map_.is_32_bit) return fail("{}", kIs32Bits);
  next_map_read_ = Clock::now() + (thread_cpu_time() - started) * kRestFactor;
  return {};
}

std::vector<std::string> Process::code_files() const {
  std::vector<std::string> paths;
  std::set<std::string_view> seen;
  for (const auto& mapping : map()) {
    if (mapping.executable && !mapping.path.empty() && seen.insert(mapping.path).second) paths.push_back(mapping.path);
  }
  return paths;
}

Result<ElfFile> Process::open_elf(const std::string& path) const { return open_mapped_elf(*handle_, path); }

Result<std::shared_ptr<ModuleSlot>> Process::open_module(const Mapping& mapping) {
  return open_elf(mapping.path).and_then([&](ElfFile elf) {
    return cache_.open(std::move(elf), path_in_root(*handle_, mapping.path),
                       [this](const std::string& path) { return open_in_root(*handle_, path); });
  });
}

Process::Code Process::code_at(std::uint64_t address) {
  constexpr std::size_t kMostFiles = 1024;
  const auto* mapping = find_mapping(map(), address);
  if (mapping == nullptr || !mapping->executable) return {};
  if (mapping->path.empty()) return {mapping};
  if (modules_.size() >= kMostFiles) modules_.clear();
  const auto [entry, added] = modules_.try_emplace({mapping->inode, std::hash<std::string>()(mapping->path)});
  auto& slot = entry->second;
  const bool opens = added || (slot && !slot->module);
  if (opens) {
    const auto opened = open_module(*mapping);
    if (!opened && opened.error().transient()) {
      modules_.erase(entry);  // so that it is tried again
      return {mapping};
    }
    slot = opened.value_or(nullptr);
  }
  if (slot) slot->used = Clock::now();
  const auto module = slot ? slot->module : nullptr;
  const auto inside =
      module != nullptr ? module->elf().address_of(address - mapping->start + mapping->offset) : std::nullopt;
  if (!inside) return {mapping};
  if (opens && module->is_go()) {
    if (const auto view = memory(); view->begin()) module->load_go_table(view->as_file(), address - *inside);
  }
  return {mapping, module, *inside};
}

std::pair<Process::Code, std::uint64_t> Process::first_code(const Mapping& mapping) {
  // A mapping's first page may begin with the end of the segment before, which has another numbering.
  const auto address = mapping.end - mapping.start > kPageBytes ? mapping.start + kPageBytes : mapping.start;
  return {code_at(address), address};
}

std::string Process::generated_name(std::uint64_t address) {
  constexpr std::chrono::seconds kPerfMapInterval{30};
  if (Clock::now() >= next_perf_map_read_) {
    next_perf_map_read_ = Clock::now() + kPerfMapInterval;
    // The file is named after the pid that the process has in its own namespace.
    const auto status = handle_->status().value_or("");
    const auto pids = status_row(status, "NSpid");
    perf_map_.reset();
    if (auto file = open_in_root(*handle_, fmt::format("/tmp/perf-{}.map", pids.substr(pids.rfind('\t') + 1)))) {
      perf_map_file_ = std::move(*file);
      perf_map_.emplace(perf_map_file_, cache_.allowance());
    }
  }
  return perf_map_ ? printable(perf_map_->name_at(address)) : "";
}

std::vector<Frame> Process::name(std::span<const std::uint64_t> trace, bool expand_inlined) {
  constexpr std::size_t kLongestPath = 512;  // every frame has a copy
  std::vector<Frame> frames;
  for (const auto address : trace) {
    const auto code = code_at(address);
    const auto first = frames.size();
    if (code.module == nullptr) {
      frames.push_back({.function = generated_name(address), .offset = address});
      frames.back().generated = !frames.back().function.empty();
    } else {
      for (auto& frame : code.module->frames_at(code.address)) {
        frame.build_id = code.module->elf().build_id();
        frames.push_back(std::move(frame));
        if (!expand_inlined) break;
      }
    }
    if (code.mapping == nullptr || code.mapping->path.empty()) continue;
    for (auto& frame : std::span(frames).subspan(first)) {
      frame.module = cut_start(printable(code.mapping->path), kLongestPath);
      frame.offset = address - code.mapping->start + code.mapping->offset;
    }
  }
  return frames;
}

}  // namespace memscout::profile
