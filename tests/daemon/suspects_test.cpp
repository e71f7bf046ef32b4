#include "agent/daemon/suspects.h"

#include <gmock/gmock.h>

#include <chrono>

namespace memscout::daemon {
namespace {

TEST(Suspicions, AProfileOutlastsABriefAllClearAndEndsAfterALongOne) {
  Suspicions suspicions;
  const auto suspected_at = [&](int minute, State state) {
    const Time now{std::chrono::minutes(minute)};
    TargetReport target;
    target.verdicts[Resource::heap].state = state;
    suspicions.forget_old(now);
    return suspicions.follow(now, target).contains(Resource::heap);
  };
  EXPECT_FALSE(suspected_at(0, State::stable));
  EXPECT_TRUE(suspected_at(1, State::suspect));
  EXPECT_TRUE(suspected_at(10, State::stable));
  EXPECT_FALSE(suspected_at(20, State::stable));
}

}  // namespace
}  // namespace memscout::daemon
