#include "agent/probes/privileges.h"

#include <gmock/gmock.h>
#include <linux/capability.h>

namespace memscout::probes {
namespace {

using ::testing::HasSubstr;

constexpr std::uint64_t kEnough = 1ULL << CAP_BPF | 1ULL << CAP_PERFMON;

TEST(Denial, NamesItsCause) {
  EXPECT_THAT(explain_denial({}, EPERM), HasSubstr("CAP_BPF and CAP_PERFMON"));
  EXPECT_THAT(explain_denial({.capabilities = 1ULL << CAP_BPF}, EPERM), HasSubstr("lacks CAP_PERFMON"));
  EXPECT_THAT(explain_denial({.capabilities = kEnough, .initial_user_namespace = false}, EPERM),
              HasSubstr("user namespace"));
  EXPECT_THAT(explain_denial({.capabilities = kEnough, .seccomp_blocks_bpf = true}, ENOSYS), HasSubstr("seccomp"));
  EXPECT_THAT(explain_denial({.capabilities = kEnough, .locked_down = true}, EINVAL), HasSubstr("lockdown"));
  EXPECT_THAT(explain_denial({.capabilities = kEnough, .memlock_limited = true}, EPERM), HasSubstr("CAP_SYS_RESOURCE"));
  EXPECT_THAT(explain_denial({.capabilities = kEnough, .security_label = "strict (enforce)"}, EPERM),
              HasSubstr("AppArmor profile strict"));
  EXPECT_THAT(explain_denial({.capabilities = kEnough, .security_label = "system_u:system_r:container_t:s0"}, EACCES),
              HasSubstr("SELinux"));
}

TEST(Denial, IsNotBlamedOnConfinementThatCannotHaveCausedIt) {
  EXPECT_EQ(explain_denial({.capabilities = 1ULL << CAP_SYS_ADMIN}, EPERM), "");
  EXPECT_EQ(explain_denial({.capabilities = kEnough, .security_label = "strict (enforce)"}, ENOMEM), "");
}

}  // namespace
}  // namespace memscout::probes
