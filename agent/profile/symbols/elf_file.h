#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/profile/process/raw_file.h"

namespace memscout::profile {

/// The headers of a 64-bit ELF file, any of which may be false. An "address" is one in the file's own numbering.
class ElfFile {
 public:
  static Result<ElfFile> parse(RawFile file);

  [[nodiscard]] const RawFile& raw() const { return file_; }
  [[nodiscard]] const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  [[nodiscard]] const Elf64_Shdr* section(std::string_view name) const;
  [[nodiscard]] std::string_view name_of(const Elf64_Shdr& section) const;
  /// In hexadecimal; empty if it has none.
  [[nodiscard]] const std::string& build_id() const { return build_id_; }

  [[nodiscard]] std::optional<std::uint64_t> address_of(std::uint64_t offset) const;
  [[nodiscard]] std::optional<std::uint64_t> offset_of(std::uint64_t address) const;

 private:
  [[nodiscard]] std::string find_build_id() const;

  RawFile file_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  std::string section_names_;
  std::string build_id_;
};

}  // namespace memscout::profile
