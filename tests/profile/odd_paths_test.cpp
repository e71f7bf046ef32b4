#include <dlfcn.h>
#include <gmock/gmock.h>

#include "tests/profile/file_with.h"
#include "tests/profile/own_process.h"
#include "tests/support/replaced_library.h"

namespace memscout::profile {
namespace {

TEST(OddPaths, CodeKeepsItsNamesUnderAnyFolder) {
  auto* const maths = ::dlopen("libm.so.6", RTLD_NOW);
  Dl_info original{};
  ASSERT_NE(::dladdr(::dlsym(maths, "fegetround"), &original), 0);
  for (const std::string folder : {"two\nlines", "a\\012b", "a space"}) {
    const testing::FileTree tree{{folder + "/", ""}};
    std::filesystem::copy_file(original.dli_fname, tree / (folder + "/copy.so"));
    auto* const copy = ::dlopen((tree / (folder + "/copy.so")).c_str(), RTLD_NOW);
    ASSERT_NE(copy, nullptr);
    const Trace trace{reinterpret_cast<std::uint64_t>(::dlsym(copy, "fegetround"))};
    const auto frame = OwnProcess().process->name(trace).at(0);
    EXPECT_THAT(frame.module, ::testing::EndsWith("/copy.so"));
    EXPECT_THAT(frame.function, ::testing::HasSubstr("fegetround")) << folder;
    ::dlclose(copy);
  }
}

TEST(OddPaths, ATmpfsIsKnownUnderAnyFolder) {
  Allowance allowance(kMiB);
  const auto mounts = TmpfsMounts::read(file_with("30 25 0:26 / /my\\040shm\\012\\134 rw - tmpfs shm rw\n"), allowance);
  EXPECT_THAT(mounts.folders, ::testing::ElementsAre("/my shm\n\\"));
}

TEST(OddPaths, CodeKeepsItsNamesAndCallFramesWhenItsFileIsReplaced) {
  const testing::ReplacedLibrary library;
  const auto whole =
      ElfFile::parse(RawFile(Descriptor(::open(library.original.c_str(), O_RDONLY | O_CLOEXEC)))).value();
  testing::with_and_without_capabilities([&] {
    const OwnProcess own;
    const auto frame = own.process->name(Trace{library.function}).at(0);
    EXPECT_THAT(frame.function, ::testing::HasSubstr(library.kFunction));
    EXPECT_EQ(frame.build_id, whole.build_id());
    const auto code = own.process->code_at(library.function);
    ASSERT_TRUE(code.module);
    EXPECT_TRUE(code.module->rule_at(code.address));
  });
}

}  // namespace
}  // namespace memscout::profile
