#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/process/raw_file.h"

namespace memscout {

/// The headers of a 64-bit ELF file, any of which may be false. An "address" is one in the file's own numbering.
class ElfFile {
 public:
  static Result<ElfFile> parse(RawFile file);

  /// For the part of a file that a process has loaded at `start`. That lacks the table of sections, so the ones that
  /// the loader needs are found from its segments: the dynamic symbols, the call frames and the build id.
  static Result<ElfFile> parse_loaded(RawFile image, std::uint64_t start);

  /// False if it is only the loaded part, so that the lack of a section shows nothing.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }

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
  static Result<ElfFile> parse_segments(RawFile file);
  void add_loaded_section(std::string_view name, std::uint32_t type, std::uint64_t address, std::uint64_t end);
  void find_dynamic_symbols(const Elf64_Phdr& dynamic, std::uint64_t bias);
  void find_call_frames(const Elf64_Phdr& index);
  void find_build_id_note(const Elf64_Phdr& notes);
  [[nodiscard]] std::string find_build_id() const;

  RawFile file_;
  Elf64_Ehdr header_{};
  bool is_whole_ = true;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  std::string section_names_;
  std::string build_id_;
};

}  // namespace memscout
