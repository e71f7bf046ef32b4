#include <elf.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <string>

#include "agent/runtimes/go/go_table.h"

namespace memscout::runtimes::go {
namespace {

/// A program of one function with one inlined call. Its addresses are its offsets, so it is its own memory too.
struct TinyGoProgram {
  Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_phoff = sizeof(Elf64_Ehdr),
                    .e_phentsize = sizeof(Elf64_Phdr),
                    .e_phnum = 1};
  Elf64_Phdr segment{.p_type = PT_LOAD, .p_flags = PF_W};
  std::array<char, 128> code{};
  std::array<std::uint32_t, 2> magic_and_sizes{0xfffffff1, 0x0801'0000};
  std::array<std::uint64_t, 8> counts_and_offsets{};
  std::array<char, 24> names{"main.outer\0main.inner"};
  std::uint32_t unit = 0;
  std::array<char, 8> files{"main.go"};
  /// One table that is always 0, and one that is 0 from byte 16 to byte 80, which is the inlined call.
  std::array<std::uint8_t, 12> values{0, 2, 127, 0, 0, 16, 2, 64, 0};
  std::array<std::uint32_t, 4> index{0, 16, 127, 0};
  std::array<std::uint32_t, 18> function{0, 0, 0, 0, 0, 1, 1, 3, 0, 0, 4 << 24, 0, 0, 4};
  std::array<std::uint32_t, 4> inlined_call{0, 11, 2, 0};
  std::array<std::uint64_t, 48> module{};
};

/// The name at an address inside the inlined call.
std::string inlined_name(std::size_t function_data_word, std::uint64_t word_43, std::uint64_t word_44) {
  constexpr auto kTable = offsetof(TinyGoProgram, magic_and_sizes);
  TinyGoProgram program;
  program.segment.p_filesz = program.segment.p_memsz = sizeof program;
  program.counts_and_offsets = {1,
                                1,
                                0,
                                offsetof(TinyGoProgram, names) - kTable,
                                offsetof(TinyGoProgram, unit) - kTable,
                                offsetof(TinyGoProgram, files) - kTable,
                                offsetof(TinyGoProgram, values) - kTable,
                                offsetof(TinyGoProgram, index) - kTable};
  program.module = {kTable, offsetof(TinyGoProgram, names)};
  program.module[22] = offsetof(TinyGoProgram, code);
  program.module[43] = word_43;
  program.module[44] = word_44;
  program.module.at(function_data_word) = offsetof(TinyGoProgram, inlined_call);

  Descriptor file(::memfd_create("go", MFD_CLOEXEC));
  EXPECT_EQ(::write(file.get(), &program, sizeof program), sizeof program);
  const auto elf = ElfFile::parse(RawFile(std::move(file))).value();
  return GoTable::find(elf, elf.raw(), 0).value().frames_at(offsetof(TinyGoProgram, code) + 32).at(0).function;
}

TEST(GoTable, FindsInlinedCallsBeforeAndSinceGo127) {
  EXPECT_EQ(inlined_name(40, 1, 1), "main.inner");
  EXPECT_EQ(inlined_name(43, 0, offsetof(TinyGoProgram, module)), "main.inner");
}

}  // namespace
}  // namespace memscout::runtimes::go
