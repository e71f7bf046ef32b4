#include "agent/process/live_memory.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include "tests/support/descriptor_shortage.h"
#include "tests/support/replaced_library.h"
#include "tests/support/running_workload.h"

namespace memscout {
namespace {

using ::testing::HasSubstr;

constexpr Bytes kOnePage = Memory::kPage;

SharedHandle own_handle() { return ProcessHandle::open("/proc", ::getpid()).value(); }

TEST(LiveMemory, LeavesUntouchedPagesUntouched) {
  constexpr Bytes kBytes = 64 * kOnePage;
  auto* block = static_cast<char*>(::mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ::madvise(block, kBytes, MADV_NOHUGEPAGE);
  block[5 * kOnePage] = 'x';
  const auto start = reinterpret_cast<Address>(block);
  const auto memory = live_memory(own_handle());
  ASSERT_TRUE(memory->begin());
  EXPECT_EQ(memory->read_array<char>(start, kBytes).at(5 * kOnePage), 'x');
  EXPECT_EQ(memory->resident_bytes({start, start + kBytes}), kOnePage);
  ::munmap(block, kBytes);
}

TEST(LiveMemory, FindsSymbolsAndReadsAbsentPagesFromTheirFile) {
  const auto memory = live_memory(own_handle());
  ASSERT_TRUE(memory->begin());
  const auto* libc = memory->library("libc.so");
  ASSERT_NE(libc, nullptr);
  const auto symbols = memory->symbols(libc, {"gnu_get_libc_v"});
  ASSERT_TRUE(symbols.contains("gnu_get_libc_version"));
  EXPECT_TRUE(memory->region_at(symbols.at("gnu_get_libc_version"))->executable);

  ::madvise(reinterpret_cast<void*>(libc->start), kOnePage, MADV_DONTNEED);  // NOLINT(performance-no-int-to-ptr)
  EXPECT_EQ(memory->read_text(libc->start + 1, 16).value_or("").substr(0, 3), "ELF");
  EXPECT_EQ(memory->resident_bytes({libc->start, libc->start + kOnePage}), 0);
  EXPECT_NE(memory->program(), nullptr);
}

TEST(LiveMemory, RestsAfterEachSliceOfALongRead) {
  constexpr Bytes kBytes = 8 * kMiB;
  const std::vector<char> block(kBytes, 'x');
  const auto handle = own_handle();
  const auto memory = live_memory(handle);
  ASSERT_TRUE(memory->begin());
  const auto before = handle->pacer().rests();
  EXPECT_EQ(memory->read_array<char>(reinterpret_cast<Address>(block.data()), kBytes), block);
  EXPECT_GE(handle->pacer().rests() - before, kBytes / ReadPacer::kSlice);
}

TEST(LiveMemory, SaysThatDescriptorsAreShortAndReadsAgainOnceTheyAreNot) {
  const auto handle = own_handle();
  const auto memory = live_memory(handle);
  const auto find_libc = [](Memory& view) -> Result<void> {
    if (view.symbols(view.library("libc.so"), {"malloc"}).empty()) return fail("it is linked statically");
    return {};
  };
  const auto find_in_shortage = [&](Memory& view) {
    const testing::DescriptorShortage shortage;
    return find_libc(view);
  };
  EXPECT_TRUE(memory->look(find_in_shortage).error().transient());
  {
    const testing::DescriptorShortage shortage;
    EXPECT_THAT(memory->look(find_libc).error().message, HasSubstr("short of descriptors"));
    EXPECT_FALSE(handle->has_ended());
  }
  EXPECT_TRUE(memory->look(find_libc));
}

TEST(LiveMemory, FindsTheSymbolsOfALibraryThatWasReplacedOnDisk) {
  const testing::ReplacedLibrary library;
  testing::with_and_without_capabilities([&] {
    const auto memory = live_memory(own_handle());
    ASSERT_TRUE(memory->begin());
    const auto* file = memory->library("libupgraded.so");
    EXPECT_EQ(memory->symbols(file, {library.kFunction})[library.kFunction], library.function);
    EXPECT_EQ(memory->problem().has_value(), false);
  });
}

TEST(LiveMemory, ReadsAProcessWhoseMainThreadHasEnded) {
  const testing::RunningWorkload workload("main_thread_ends");
  Address text = 0;
  workload.read_lines(1) >> text;
  const auto handle = ProcessHandle::open("/proc", workload.pid).value();
  const auto memory = live_memory(handle);
  ASSERT_TRUE(memory->begin());
  EXPECT_EQ(memory->read_text(text), "kept by the only thread that is left");
  EXPECT_FALSE(memory->symbols(memory->library("libc.so"), {"malloc"}).empty());
  EXPECT_FALSE(handle->has_ended());
}

TEST(LiveMemory, SaysWhenAMapIsTooLongToKeep) {
  constexpr int kMappings = 45'000;
  const auto line = fmt::format("rw-p 00000000 08:01 77 /{}\n", std::string(400, 'd'));
  std::string maps;
  for (int index = 1; index <= kMappings; ++index) maps += fmt::format("{:x}000-{:x}000 {}", index, index + 1, line);
  const testing::FileTree tree{
      {"41/status", "RssAnon:\t1 kB\n"}, {"41/maps", maps}, {"41/mem", ""}, {"41/pagemap", ""}};
  EXPECT_THAT(live_memory(ProcessHandle::open(tree.root(), 41).value())->begin().error().message,
              HasSubstr("its 45000 mappings"));
}

TEST(ProcessHandle, KnowsThatItsProcessHasEndedAndWhatLiesOnFuse) {
  const testing::FileTree tree{{"41/status", "RssAnon:\t1 kB\n"},
                               {"41/mountinfo",
                                "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                "30 20 0:50 / /mnt/my\\040bucket rw shared:9 - fuse.s3fs s3fs rw\n"}};
  const auto handle = ProcessHandle::open(tree.root(), 41).value();
  EXPECT_TRUE(handle->is_on_fuse("/mnt/my bucket/lib/libjvm.so"));
  EXPECT_FALSE(handle->is_on_fuse("/mnt/my bucket2/lib/libjvm.so"));
  EXPECT_FALSE(handle->has_ended());
  tree.write("41/status", "State:\tZ (zombie)\n");
  EXPECT_TRUE(handle->has_ended());
}

}  // namespace
}  // namespace memscout
