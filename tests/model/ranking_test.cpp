#include <gmock/gmock.h>

#include "memscout/report.h"

namespace memscout {
namespace {

using namespace std::chrono_literals;

Verdict running_out(State state, Seconds left) { return {.state = state, .exhaustion = Exhaustion{.left = left}}; }

TEST(Ranking, TheWorstVerdictIsTheOneThatRunsOutFirst) {
  TargetVerdicts verdicts{{Resource::memory, {.state = State::learning}},
                          {Resource::threads, {.state = State::stable}}};
  EXPECT_EQ(worst_verdict(verdicts).first, Resource::memory);
  verdicts[Resource::memory] = running_out(State::leaking, 6 * 24h);
  verdicts[Resource::threads] = running_out(State::suspect, 2h);
  EXPECT_EQ(worst_verdict(verdicts).first, Resource::threads);
  EXPECT_EQ(verdicts_worst_first(verdicts).back().first, Resource::memory);
}

TEST(Ranking, TargetsGoByTimeLeftThenByWhatThereIsToTellThenBySize) {
  const auto target = [](const char* name, const Verdict& verdict, Bytes held = 0) {
    return TargetReport{.sample = {.identity = {.name = name}, .memory = MemoryUse{.anon = held}},
                        .verdicts = {{Resource::memory, verdict}}};
  };
  auto stalled = target("stalled", {});
  stalled.findings = {{Throttled()}};
  auto tight = target("tight", {});
  tight.findings = {{NoHeadroom()}};
  std::vector<std::string> names;
  for (const auto& each : worst_first({target("small", {}, 1), target("large", {}, 2), tight,
                                       target("in a week", running_out(State::leaking, 7 * 24h)),
                                       target("no forecast", {.state = State::leaking}),
                                       target("in an hour", running_out(State::suspect, 1h)), stalled,
                                       target("dying", {.state = State::leaking, .shape = Shape::crash_loop})})) {
    names.push_back(each.sample.identity.name);
  }
  EXPECT_THAT(names, ::testing::ElementsAre("dying", "stalled", "in an hour", "no forecast", "in a week", "tight",
                                            "large", "small"));
}

TEST(ResourceTable, EveryRowIsWhole) {
  for (const auto resource : Resource::all()) {
    SCOPED_TRACE(resource->name);
    EXPECT_EQ(Resource::named(resource->name), resource) << "its name is its own";
    EXPECT_TRUE(resource->read && resource->least_growth && !resource->many.empty() && !resource->title.empty());
    EXPECT_TRUE(resource->unit == Unit::bytes || !resource->one.empty());
    for (const auto& cost : resource->costs) EXPECT_TRUE(Resource::named(cost.resource)) << cost.resource;
  }
}

}  // namespace
}  // namespace memscout
