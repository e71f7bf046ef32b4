#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "agent/base/real_clock.h"
#include "agent/profile/arch/call_frames.h"
#include "agent/profile/symbols/symbol_table.h"
#include "agent/runtimes/go/go_table.h"

namespace memscout::profile {

using runtimes::go::GoTable;

/// An executable or a library, shared by the processes that have it loaded. Its tables are read when first needed.
class Module {
 public:
  Module(ElfFile elf, std::optional<ElfFile> debug_file, const Allowance& allowance);

  [[nodiscard]] const ElfFile& elf() const { return elf_; }
  /// The separate debug file if there is one, or else the file itself.
  [[nodiscard]] const ElfFile& symbol_file() const { return debug_file_ ? *debug_file_ : elf_; }
  [[nodiscard]] bool is_go() const { return is_go_; }

  /// Looks for Go's table in a process that has this file loaded `bias` higher.
  const Result<GoTable>& load_go_table(const RawFile& memory, std::uint64_t bias);
  [[nodiscard]] const GoTable* go_table() const { return go_table_ ? &*go_table_ : nullptr; }

  std::optional<FrameRule> rule_at(std::uint64_t address);
  /// Printable function, file and line, inlined functions first. Never empty: an unknown place has no names.
  std::vector<Frame> frames_at(std::uint64_t address);

 private:
  ElfFile elf_;
  std::optional<ElfFile> debug_file_;
  bool is_go_;
  Allowance allowance_;
  Result<GoTable> go_table_ = fail("its memory cannot be read");
  std::optional<SymbolTable> symbols_;
  std::optional<CallFrames> call_frames_;
  std::unordered_map<std::uint64_t, std::vector<Frame>> named_;
};

/// A process's hold on a Module. The cache empties the one that was used longest ago when it needs the room.
struct ModuleSlot {
  std::shared_ptr<Module> module;
  Clock::time_point used;
};

/// Finds a file's Module again for as long as some process uses it, and bounds what all of them hold.
class ModuleCache {
 public:
  explicit ModuleCache(const Allowance& allowance) : allowance_(allowance) {}

  /// Opens a path under the root of a module's process.
  using FileOpener = std::function<Result<RawFile>(const std::string& path)>;

  /// `path` is where `elf` is under that root, for finding its debug file.
  Result<std::shared_ptr<ModuleSlot>> open(ElfFile elf, const std::string& path, const FileOpener& open_file);

  [[nodiscard]] const Allowance& allowance() const { return allowance_; }

  /// Counts a process or a file that could not be kept open.
  void note_refused_descriptor() { ++descriptors_refused_; }
  [[nodiscard]] std::uint64_t descriptors_refused() const { return descriptors_refused_; }

 private:
  using FileIdentity = std::tuple<dev_t, ino_t, off_t, time_t>;
  std::map<FileIdentity, std::weak_ptr<ModuleSlot>> slots_;
  Allowance allowance_;
  std::uint64_t descriptors_refused_ = 0;
  ino_t loaded_copies_ = 0;
};

}  // namespace memscout::profile
