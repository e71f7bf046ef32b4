// The arm64 instructions are as GNU as encodes them.

#include "agent/profile/arch/machine.h"

#include <gmock/gmock.h>

#include "bpf/arch/arm64_loads.h"
#include "bpf/stack_event.h"

namespace memscout::profile {
namespace {

TEST(Arm64, TellsAFaultThatReadsFromOneThatWrites) {
  // ldr, ldrb, ldrsw, ldtr, ldr q, ldp q, ld1, ldar, ldaxr, ldapr, ld1b
  for (const auto load : {0xf9400420U, 0x38401420U, 0xb8a26820U, 0xf8400820U, 0x3dc00020U, 0xad410420U, 0x4c407020U,
                          0xc8dffc20U, 0x885ffc20U, 0xf8bfc020U, 0xa400a020U}) {
    EXPECT_TRUE(arm64_only_loads(load)) << std::hex << load;
  }
  // str, strb, sttr, str q, stp, st1, stlr, stxr, ldaddal, swpal, casal, dc zva, st1b, setp
  for (const auto store : {0xf9000420U, 0x38001420U, 0xf8000820U, 0x3d800020U, 0xa9bf7bfdU, 0x4c007020U, 0xc89ffc20U,
                           0xc8027c20U, 0xf8e00022U, 0xf8e08022U, 0xc8e0fc22U, 0xd50b7423U, 0xe400e020U, 0x19c20420U}) {
    EXPECT_FALSE(arm64_only_loads(store)) << std::hex << store;
  }
}

TEST(Arm64, TellsCallsFromOtherBranches) {
  for (const auto call : {0x94000010U, 0xd63f0060U, 0xd73f0822U}) {  // bl, blr, blraa
    EXPECT_TRUE(arm64::ends_with_call(call)) << std::hex << call;
  }
  for (const auto branch : {0x14000010U, 0xd61f0060U, 0xd65f03c0U}) {  // b, br, ret
    EXPECT_FALSE(arm64::ends_with_call(branch)) << std::hex << branch;
  }
}

TEST(Arm64, KnowsWhichFirstInstructionsAProbeMustStep) {
  for (const auto emulated : {0x14000010U, 0xb4000200U, 0xb000001bU}) {  // b, cbz, adrp
    EXPECT_TRUE(arm64::is_emulated(emulated)) << std::hex << emulated;
  }
  for (const auto stepped : {0xa9bf7bfdU, 0xd503233fU, 0xd503245fU}) {  // stp, paciasp, bti
    EXPECT_FALSE(arm64::is_emulated(stepped)) << std::hex << stepped;
  }
}

TEST(Arm64, FindsTheVariablesThatCodeUses) {
  constexpr std::uint32_t kNextPage = 0xb000001b, kPageBefore = 0xf0fffffb;  // adrp x27
  const std::array code{kNextPage,   0x9104837bU,                            // add x27, x27, #0x120
                        kPageBefore, 0xf9402f61U,                            // ldr x1, [x27, #0x58]
                        kNextPage,   0xf9002f61U,                            // str x1, [x27, #0x58]
                        kNextPage,   0xf9402f41U,                            // ldr x1, [x26, #0x58]
                        kNextPage};
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(code.data()), sizeof code);
  EXPECT_THAT(arm64::addresses_used_by(bytes, 0x20800), ::testing::ElementsAre(0x21120, 0x1f058));
}

TEST(PageSampling, IsAsFineAsThePagesAllow) {
  EXPECT_EQ(least_page_shift(12), 3);
  EXPECT_EQ(least_page_shift(14), 1);
  EXPECT_EQ(least_page_shift(16), 0);
}

}  // namespace
}  // namespace memscout::profile
