#include "agent/profile/symbols/module.h"

#include <algorithm>

#include "agent/base/descriptor_shares.h"
#include "agent/base/text.h"
#include "agent/process/demangle.h"

namespace memscout::profile {
namespace {

/// Looks where gdb does.
std::optional<ElfFile> find_debug_file(const ElfFile& elf, const std::string& path,
                                       const ModuleCache::FileOpener& open_file) {
  if (elf.section(".symtab") != nullptr) return std::nullopt;
  std::vector<std::string> places;
  if (const auto& id = elf.build_id(); id.size() > 2) {
    places.push_back(fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)));
  }
  if (const auto* link = elf.section(".gnu_debuglink")) {
    const auto name = elf.raw().read_name(link->sh_offset);
    const auto folder = path.substr(0, path.rfind('/'));
    places.push_back(fmt::format("{}/{}", folder, name));
    places.push_back(fmt::format("{}/.debug/{}", folder, name));
    places.push_back(fmt::format("/usr/lib/debug{}/{}", folder, name));
  }
  for (const auto& place : places) {
    auto found = open_file(place).and_then(ElfFile::parse);
    if (found && found->build_id() == elf.build_id() && found->section(".symtab") != nullptr) return std::move(*found);
  }
  return std::nullopt;
}

}  // namespace

Module::Module(ElfFile elf, std::optional<ElfFile> debug_file, const Allowance& allowance)
    : elf_(std::move(elf)),
      debug_file_(std::move(debug_file)),
      is_go_(runtimes::go::is_go(elf_)),
      allowance_(allowance) {}

const Result<GoTable>& Module::load_go_table(const RawFile& memory, std::uint64_t bias) {
  if (!go_table_) {
    go_table_ = GoTable::find(elf_, memory, bias);
    named_.clear();
  }
  return go_table_;
}

std::optional<FrameRule> Module::rule_at(std::uint64_t address) {
  if (!call_frames_) call_frames_.emplace(elf_, allowance_);
  return call_frames_->rule_at(address);
}

std::vector<Frame> Module::frames_at(std::uint64_t address) {
  if (const auto found = named_.find(address); found != named_.end()) return found->second;
  auto frames = go_table_ ? go_table_->frames_at(address) : std::vector<Frame>();
  if (frames.empty()) {
    if (!symbols_) symbols_.emplace(symbol_file(), allowance_);
    const auto name = symbols_->name_at(address);
    frames.push_back({.function = demangle(name.substr(0, name.find('@')))});  // less any symbol version
  }
  Bytes bytes = 0;
  for (auto& frame : frames) {
    frame.function = printable(frame.function);
    frame.file = printable(frame.file);
    bytes += sizeof frame + frame.function.size() + frame.file.size();
  }
  if (allowance_.take(bytes)) named_[address] = frames;
  return frames;
}

Result<std::shared_ptr<ModuleSlot>> ModuleCache::open(ElfFile elf, const std::string& path,
                                                      const FileOpener& open_file) {
  constexpr std::size_t kMostModules = 192;  // each keeps one or two files open
  std::erase_if(slots_, [](const auto& entry) { return entry.second.expired(); });
  const auto& status = elf.raw().status();
  // A copy in one process's memory ends with that process, so it is shared with no other.
  const FileIdentity identity{status.st_dev, elf.is_whole() ? status.st_ino : ++loaded_copies_, status.st_size,
                              status.st_mtime};
  if (const auto found = slots_.find(identity); found != slots_.end()) return found->second.lock();
  if (!may_keep_workload_file(elf.raw().fd())) {
    note_refused_descriptor();
    return fail_errno(path, EMFILE);
  }
  if (slots_.size() >= kMostModules) {
    const auto oldest =
        std::ranges::min_element(slots_, {}, [](const auto& entry) { return entry.second.lock()->used; });
    oldest->second.lock()->module.reset();
    slots_.erase(oldest);
  }
  auto debug_file = find_debug_file(elf, path, open_file);
  auto slot = std::make_shared<ModuleSlot>(
      ModuleSlot{std::make_shared<Module>(std::move(elf), std::move(debug_file), allowance_), Clock::now()});
  slots_[identity] = slot;
  return slot;
}

}  // namespace memscout::profile
