#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/process/elf_file.h"
#include "agent/process/regions.h"
#include "memscout/profile.h"

namespace memscout::runtimes::go {

[[nodiscard]] bool is_go(const ElfFile& elf);

/// The table of functions (.gopclntab) that Go 1.18 and later keep for their own tracebacks, stripped or not.
/// Addresses are in the file's numbering. It reads the file, which must outlive it, as it goes.
class GoTable {
 public:
  /// Finds it through the runtime's description of the program, in the `memory` of a process that has the file loaded
  /// `bias` higher. Section names and the table's own header depend on the linker and the version; that does not.
  static Result<GoTable> find(const ElfFile& elf, const RawFile& memory, std::uint64_t bias);

  /// Function, file and line: any inlined functions first, then the one that holds the code.
  [[nodiscard]] std::vector<Frame> frames_at(std::uint64_t address) const;
  /// The code of a function of the runtime.
  [[nodiscard]] std::optional<AddressRange> runtime_function(std::string_view name) const;
  [[nodiscard]] std::map<std::string, AddressRange> runtime_functions(std::string_view prefix) const;

  /// Variables that start with a value and hold no pointers, and those that start as zero.
  [[nodiscard]] AddressRange plain_data() const { return plain_data_; }
  [[nodiscard]] AddressRange zeroed_data() const { return zeroed_data_; }

 private:
  struct Function;
  explicit GoTable(const RawFile& file) : file_(&file) {}
  [[nodiscard]] std::uint32_t word(std::uint64_t offset) const;
  [[nodiscard]] std::optional<Function> function_at(std::uint64_t address) const;
  [[nodiscard]] std::optional<std::uint32_t> value_at(std::uint32_t table, std::uint64_t distance) const;

  const RawFile* file_;
  bool since_1_20_ = false;
  std::uint32_t instruction_bytes_ = 1;
  std::uint64_t functions_ = 0;
  std::uint64_t text_ = 0;
  AddressRange plain_data_, zeroed_data_;
  // Offsets in the file.
  std::uint64_t names_ = 0, units_ = 0, files_ = 0, values_ = 0, index_ = 0;
  std::optional<std::uint64_t> function_data_;
};

}  // namespace memscout::runtimes::go
