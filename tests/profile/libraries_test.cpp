// A process with more libraries than the agent keeps open.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "agent/profile/sources/allocator.h"
#include "agent/profile/sources/probe_safety.h"
#include "tests/profile/own_process.h"
#include "tests/support/file_tree.h"

namespace memscout::profile {
namespace {

constexpr std::size_t kLibraryBytes = 4096;

/// The least that passes for a library, with one named section.
std::string tiny_library(const std::string& section) {
  struct {
    Elf64_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                      .e_phoff = sizeof(Elf64_Ehdr),
                      .e_shoff = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr),
                      .e_phnum = 1,
                      .e_shnum = 1};
    Elf64_Phdr segment{.p_type = PT_LOAD, .p_filesz = kLibraryBytes};
    Elf64_Shdr names{.sh_offset = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr) + sizeof(Elf64_Shdr), .sh_size = 64};
  } const start;
  auto file = std::string(reinterpret_cast<const char*>(&start), sizeof start) + section;
  file.resize(kLibraryBytes);
  return file;
}

class ManyLibraries : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    for (int number = 0; number < GetParam(); ++number) load(fmt::format("lib{}.so", number), ".text");
  }
  void TearDown() override {
    for (auto* library : loaded_) ::munmap(library, kLibraryBytes);
  }

  void load(const std::string& name, const std::string& section) {
    tree_.write(name, tiny_library(section));
    const Descriptor file(::open((tree_ / name).c_str(), O_RDONLY | O_CLOEXEC));
    loaded_.push_back(::mmap(nullptr, kLibraryBytes, PROT_READ | PROT_EXEC, MAP_PRIVATE, file.get(), 0));
    ASSERT_NE(loaded_.back(), MAP_FAILED);
  }

  /// As unwinding through each of them would.
  void visit_all(Process& process) const {
    for (auto* library : loaded_) ASSERT_TRUE(process.code_at(reinterpret_cast<Address>(library)).module);
  }

  testing::FileTree tree_;
  std::vector<void*> loaded_;
};

TEST_P(ManyLibraries, DoNotHideMallocOrFreeItsFile) {
  const OwnProcess own;
  visit_all(*own.process);
  const auto allocator = find_allocator(*own.process);
  ASSERT_TRUE(allocator);
  visit_all(*own.process);
  EXPECT_THAT(allocator->functions, ::testing::Contains(::testing::Field(&Allocator::Function::name, "malloc")));
  EXPECT_EQ(allocator->file.raw().read<char>(1), 'E');
}

TEST_P(ManyLibraries, LeaveCodeThatIsInUseReadable) {
  const OwnProcess own;
  const auto address = reinterpret_cast<Address>(&tiny_library);
  const auto before = own.process->code_at(address);
  visit_all(*own.process);
  EXPECT_THAT(before.module->frames_at(before.address).front().function, ::testing::HasSubstr("tiny_library"));
  EXPECT_THAT(own.process->name({&address, 1}).front().function, ::testing::HasSubstr("tiny_library"));
}

TEST_P(ManyLibraries, DoNotHideGoCodeFromTheSafetyCheck) {
  EXPECT_EQ(go_hazard(*OwnProcess().process), std::nullopt);
  load("libplugin.so", ".go.buildinfo");
  for (int number = 0; number < GetParam(); ++number) load(fmt::format("later{}.so", number), ".text");
  const OwnProcess own;
  visit_all(*own.process);
  EXPECT_THAT(go_hazard(*own.process).value_or(""), ::testing::HasSubstr("Go moves its stacks"));
  tree_.remove("libplugin.so");
  // Root can still open it, and anyone else sees only its loaded part.
  EXPECT_THAT(go_hazard(*OwnProcess().process).value_or(""),
              ::testing::ContainsRegex("Go moves its stacks|cannot be read to rule out Go"));
}

INSTANTIATE_TEST_SUITE_P(Counts, ManyLibraries, ::testing::Values(300, 1100));

}  // namespace
}  // namespace memscout::profile
