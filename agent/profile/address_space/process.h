#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "agent/base/real_clock.h"
#include "agent/process/live_memory.h"
#include "agent/profile/address_space/memory_map.h"
#include "agent/profile/symbols/module.h"

namespace memscout::profile {

/// Addresses of instructions, innermost first. A caller's is inside its call, not the return address behind it.
using Trace = std::vector<std::uint64_t>;

/// What the profiler knows of a process's address space: its mappings, and the code in them. For one thread.
class Process {
 public:
  Process(SharedHandle handle, ModuleCache& modules) : handle_(std::move(handle)), cache_(modules) {}

  [[nodiscard]] const ProcessHandle& handle() const { return *handle_; }
  [[nodiscard]] int pid() const { return handle_->pid(); }
  [[nodiscard]] std::string command() const { return handle_->command(); }

  /// A view of its own for each who asks.
  [[nodiscard]] std::unique_ptr<Memory> memory() const { return live_memory(handle_); }

  /// Reads the memory map again, unless that would take more than a small share of the time: reading it holds up
  /// the process's own calls to mmap. An error reads on from "because".
  Result<void> refresh_map();
  [[nodiscard]] const std::vector<Mapping>& map() const { return map_.mappings; }
  /// False if the budget did not reach to all of its executable mappings.
  [[nodiscard]] bool map_has_all_code() const { return map_.has_all_code; }
  [[nodiscard]] const TmpfsMounts& tmpfs() const { return tmpfs_; }

  /// Pays for what is kept on this process until it goes.
  [[nodiscard]] Allowance& allowance() { return allowance_; }

  /// The paths of the files that it has code from. To search them all, use `open_elf`, which keeps nothing open.
  [[nodiscard]] std::vector<std::string> code_files() const;
  [[nodiscard]] Result<ElfFile> open_elf(const std::string& path) const;

  struct Code {
    const Mapping* mapping = nullptr;  ///< Null if the address is not executable.
    std::shared_ptr<Module> module;    ///< Null for generated code and for a file that cannot be read.
    std::uint64_t address = 0;         ///< In the module's numbering.
  };
  Code code_at(std::uint64_t address);
  /// The start of a mapping's code, with the address at which the process has it.
  std::pair<Code, std::uint64_t> first_code(const Mapping& mapping);

  /// `expand_inlined` is for traces of real frames; those from Go's runtime list inlined calls already.
  std::vector<Frame> name(std::span<const std::uint64_t> trace, bool expand_inlined = true);

 private:
  Result<std::shared_ptr<ModuleSlot>> open_module(const Mapping& mapping);
  std::string generated_name(std::uint64_t address);

  SharedHandle handle_;
  ModuleCache& cache_;
  Allowance allowance_{cache_.allowance()}, map_allowance_{allowance_}, tmpfs_allowance_{allowance_};
  MemoryMap map_;
  TmpfsMounts tmpfs_;
  bool was_stuck_ = false;
  Clock::time_point next_map_read_;
  Clock::time_point next_mounts_read_;
  /// By inode and the hash of the path.
  std::map<std::pair<std::uint64_t, std::size_t>, std::shared_ptr<ModuleSlot>> modules_;
  RawFile perf_map_file_;
  std::optional<SymbolTable> perf_map_;
  Clock::time_point next_perf_map_read_;
};

}  // namespace memscout::profile
