#include "agent/profile/process/process.h"

#include <fcntl.h>

#include <set>

#include "agent/base/files.h"
#include "agent/base/text.h"
#include "agent/profile/process/page_map.h"

namespace memscout::profile {

std::string_view status_row(std::string_view status, std::string_view key) {
  while (!status.empty()) {
    auto line = take_until(status, '\n');
    if (take_until(line, ':') == key) return line.substr(std::min<std::size_t>(1, line.size()));
  }
  return {};
}

Result<std::unique_ptr<Process>> Process::open(const std::filesystem::path& procfs, int pid, ModuleCache& modules) {
  const auto path = procfs / std::to_string(pid);
  Descriptor folder(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return fail_errno(path.string());
  if (!modules.may_keep(folder.get())) return fail_errno(path.string(), EMFILE);
  return std::unique_ptr<Process>(new Process(pid, std::move(folder), modules));
}

Result<std::string> Process::read(const std::string& name) const { return read_file_at(folder(), name.c_str()); }

Result<RawFile> Process::open_file(const char* name) const {
  Descriptor file(::openat(folder(), name, O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno(name);
  return RawFile(std::move(file));
}

std::string Process::read_link(const std::string& name) const { return read_link_at(folder(), name); }

std::string Process::command() const {
  auto name = read("comm").value_or("");
  if (name.ends_with('\n')) name.pop_back();
  return printable(name);
}

Result<void> Process::refresh_map() {
  constexpr int kRestFactor = 50;
  constexpr std::chrono::minutes kMountsInterval{1};
  if (Clock::now() < next_map_read_) return {};
  if (Clock::now() >= next_mounts_read_) {
    tmpfs_allowance_.give_back();
    tmpfs_ = TmpfsMounts::read(open_file("mountinfo").value_or(RawFile()), tmpfs_allowance_);
    next_mounts_read_ = Clock::now() + kMountsInterval;
  }
  const auto started = thread_cpu_time();  // CPU time, so that waiting on a busy node does not leave the map stale
  const auto maps = open_file("maps");
  if (!maps) return tl::unexpected(maps.error());
  if (char first = 0; ::pread(maps->fd(), &first, 1, 0) < 0) return fail_errno("maps");  // the last map then stands
  map_ = {};
  map_allowance_.give_back();
  map_ = read_memory_map(*maps, tmpfs_, map_allowance_);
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

Result<ElfFile> Process::open_elf(const std::string& path) const {
  return open_mapped_file(folder(), path).and_then(ElfFile::parse);
}

std::shared_ptr<ModuleSlot> Process::open_module(const Mapping& mapping) {
  const Descriptor root(::openat(folder(), "root", O_PATH | O_DIRECTORY | O_CLOEXEC));
  auto file = open_mapped_file(folder(), mapping.path);
  return file ? cache_.open(std::move(*file), root.get(), path_in_root(folder(), mapping.path)) : nullptr;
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
  if (opens) slot = open_module(*mapping);
  if (slot) slot->used = Clock::now();
  const auto module = slot ? slot->module : nullptr;
  const auto inside =
      module != nullptr ? module->elf().address_of(address - mapping->start + mapping->offset) : std::nullopt;
  if (!inside) return {mapping};
  if (opens && module->is_go()) {
    if (const auto memory = open_file("mem")) module->load_go_table(*memory, address - *inside);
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
    const auto status = read("status").value_or("");
    const auto pids = status_row(status, "NSpid");
    const Descriptor root(::openat(folder(), "root", O_PATH | O_DIRECTORY | O_CLOEXEC));
    perf_map_.reset();
    if (auto file = open_in_root(root.get(), fmt::format("/tmp/perf-{}.map", pids.substr(pids.rfind('\t') + 1)))) {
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
