#include <gtest/gtest.h>
#include <sys/mman.h>

#include "agent/profile/address_space/page_map.h"
#include "tests/profile/own_process.h"

namespace memscout::profile {
namespace {

TEST(ThreadStacks, AreKnownWithoutAGuardMapping) {
  constexpr int kInstallGuard = 102;  // MADV_GUARD_INSTALL, as glibc 2.42 uses it
  constexpr Bytes kBytes = kMiB;
  const OwnProcess own;
  const auto page_map = own.process->handle().open_page_map().value();
  auto* memory = ::mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const Mapping mapping{.start = reinterpret_cast<Address>(memory), .end = reinterpret_cast<Address>(memory) + kBytes};
  const auto page = mapping.start / kPageBytes + 100;

  EXPECT_TRUE(is_on_thread_stack(page_map, mapping, page, (page + 1) * kPageBytes)) << "touched by a call";
  EXPECT_FALSE(is_on_thread_stack(page_map, mapping, page, mapping.start)) << "a pool that also has a fibre's stack";
  EXPECT_FALSE(is_on_thread_stack(page_map, mapping, page, mapping.end + kGiB));
  constexpr std::uint64_t kShownAsGuard = 1ULL << 58;
  const bool has_guards = ::madvise(memory, kPageBytes, kInstallGuard) == 0 &&
                          (page_map.read<std::uint64_t>(mapping.start / kPageBytes * 8).value() & kShownAsGuard) != 0;
  EXPECT_EQ(is_on_thread_stack(page_map, mapping, page, mapping.end + kGiB), has_guards) << "touched by its creator";
  ::munmap(memory, kBytes);
}

}  // namespace
}  // namespace memscout::profile
