#include "agent/daemon/reporter.h"

#include <gmock/gmock.h>

#include <fstream>

#include "agent/base/files.h"
#include "agent/daemon/agent_state.h"
#include "agent/daemon/event_log.h"
#include "agent/history/format_1/migrate.h"
#include "agent/output/metrics/metrics.h"
#include "tests/support/declared_node.h"

namespace memscout::daemon {
namespace {

/// The whole way from a declared node's files to a report.
class DeclaredAgent : public ::testing::Test {
 protected:
  void SetUp() override {
    node_.run(testing::kAppCgroup, 100 * kMiB);
    node_.set(testing::kAppCgroup, "memory.max", std::to_string(kGiB));
    node_.set(testing::kAppCgroup, "memory.numa_stat", "anon N0=104857600\nfile N0=0\n");
    node_.log({"shop", "cart-7d9f6c5b84-x2k9p", "app"}, testing::kPodUid, testing::kAppId);
    node_.run("/system.slice/kubelet.service", 50 * kMiB);
    config_.roots = node_.roots();
  }

  std::shared_ptr<const Report> pass() {
    if (!collector_) collector_.emplace(config_, host::Catalogue::open(config_.roots).value());
    now_.time += kPassInterval;
    now_.wall += kPassInterval / now_.speedup;
    auto sample = collector_->pass(now_, reporter_.suspects()).value();
    reporter_.leave_out_excess(sample);
    auto report = std::make_shared<Report>(reporter_.judge(now_, std::move(sample)));
    reporter_.remember(report);
    return report;
  }

  /// The app gains 1 MiB a pass, for 40 minutes.
  std::shared_ptr<const Report> leak() {
    for (Bytes held = 101; held < 340; ++held) {
      node_.set_memory(testing::kAppCgroup, held * kMiB);
      pass();
    }
    return pass();
  }

  testing::DeclaredNode node_;
  Config config_;
  std::optional<Collector> collector_;
  Reporter reporter_{config_, [](const Event&) {}};
  Moment now_{.wall = WallTime(Seconds(1'700'000'000))};
};

TEST_F(DeclaredAgent, GivesTheGoldenScrape) {
  node_.run("/odd \"name\"\\\x1b\xff");
  reporter_.record_kill(now_.time,
                        {.target = {.name = "brief.service", .workload = "brief.service"}, .time = now_.wall});
  auto report = *pass();
  report.version = "1.2.3";
  report.probes = {{.name = "faults", .duty = 0.5, .dropped = {{"map_full", 3}}}, {.name = "oom", .problem = "no"}};
  report.targets.at(1).sample.traced = {.allocated = Allocated{1, 2},
                                        .user_faults = 3,
                                        .threads_started = 4,
                                        .threads_exited = 5,
                                        .pages_migrated = 6,
                                        .tasks_migrated = 7};
  const auto scrape = output::Scraper(output::MetricsLevel::full).scrape(report);
  std::ofstream(MEMSCOUT_BUILD_DIR "/golden_scrape.actual") << scrape;
  EXPECT_EQ(scrape, read_file(MEMSCOUT_TESTS_DIR "/daemon/golden_scrape.txt").value());
}

TEST_F(DeclaredAgent, ReportsALeakFirstAndInRealSecondsUnderASpeedup) {
  now_.speedup = 10;
  const auto report = leak();
  const auto& worst = report->targets.front();
  ASSERT_EQ(worst.sample.identity.workload, "shop/cart/app");
  const auto& verdict = worst.verdicts.at(Resource::memory);
  ASSERT_EQ(verdict.state, State::leaking);
  EXPECT_NEAR(verdict.growth->per_second, kMiB, 0.1 * kMiB);
  EXPECT_NEAR(verdict.exhaustion->left.count(), 1024 - 339, 70);
  EXPECT_NEAR(verdict.since.time_since_epoch().count(), now_.wall.time_since_epoch().count(), 240);
}

TEST_F(DeclaredAgent, AVerdictAndAPostMortemSurviveARestart) {
  const auto app = leak()->targets.front().sample.identity;
  reporter_.record_kill(now_.time, {.target = app, .time = now_.wall, .bound = Bound::container});
  Reporter restarted(config_, [](const Event&) {});
  ASSERT_EQ(restarted.restore(reporter_.serialise(now_))->time, now_.time);
  now_.time += kPassInterval;
  const auto report = restarted.judge(now_, collector_->pass(now_, {}).value());
  const auto& target = report.targets.front();
  EXPECT_EQ(target.verdicts.at(Resource::memory).state, State::leaking);
  EXPECT_EQ(target.post_mortem->verdicts.at(Resource::memory).state, State::leaking);
  EXPECT_EQ(target.post_mortem->memory->anon, 339 * kMiB);
  EXPECT_EQ(target.sample.oom_kills, 1);
}

TEST_F(DeclaredAgent, ACrashLoopThatNoPassSeesIsLeakingUntilTheRestartsStop) {
  const auto passes = [&](int count) {
    for (; count > 1; --count) pass();
    return pass()->targets.front();
  };
  pass();
  for (CgroupId attempt = 1; attempt <= 3; ++attempt) {
    reporter_.record_kill(now_.time,
                          {.target = {.name = "brief", .workload = "brief", .id = attempt}, .time = now_.wall});
    EXPECT_EQ(passes(30).verdicts.empty(), attempt < 3);
  }
  EXPECT_EQ(pass()->targets.front().verdicts.at(Resource::memory).shape, Shape::crash_loop);
  const auto later = passes(10);
  EXPECT_TRUE(later.verdicts.empty());
  EXPECT_EQ(later.sample.oom_kills, 3);
}

TEST_F(DeclaredAgent, LeavesOutTheYoungAndPastItsLimitTheSmall) {
  config_.max_targets = 2;
  reporter_ = Reporter(config_, [](const Event&) {});
  pass();
  node_.run("/large", kGiB);
  EXPECT_EQ(pass()->targets_left_out, 0);
  const auto report = pass();
  EXPECT_EQ(report->targets_left_out, 1);
  ASSERT_EQ(report->targets.size(), 2);
  EXPECT_EQ(report->targets[0].sample.identity.name, "/large");
  EXPECT_EQ(report->targets[1].sample.identity.workload, "shop/cart/app");
}

TEST_F(DeclaredAgent, SeesIsolatedCpus) {
  node_.write("sys/devices/system/cpu/nohz_full", "(null)\n");
  node_.write("sys/devices/system/cpu/isolated", "\n");
  EXPECT_FALSE(has_isolated_cpus(config_.roots));
  node_.write("sys/devices/system/cpu/isolated", "2-7\n");
  EXPECT_TRUE(has_isolated_cpus(config_.roots));
}

TEST(AgentState, Version1OpensWhole) {
  const auto stored = read_file(MEMSCOUT_TESTS_DIR "/daemon/agent_state_v1.json").value();
  const auto migrated = history::format_1::migrate_agent(stored).value();
  const auto state = decode_agent_state(migrated);
  ASSERT_TRUE(state) << state.error().message;
  EXPECT_EQ(state->post_mortems.at(0).kill.victim->command, "cart");
  EXPECT_EQ(state->saved.time, Time(Seconds(5000.5)));
  EXPECT_EQ(state->post_mortems.at(0).verdicts.at(Resource::memory).steps->size, 150.5);
  EXPECT_FALSE(decode_agent_state(migrated.substr(0, 100)));
  EXPECT_FALSE(history::format_1::migrate_agent(stored.substr(0, 100)));
  EXPECT_FALSE(history::format_1::migrate_agent(R"({"version":2})"));
}

TEST(AgentClock, GoesOnFromWhereItStoppedWhateverTheWallClockDid) {
  const WallTime wall = std::chrono::system_clock::now();
  const auto resumed = [&](Seconds stopped_ago) {
    return AgentClock(1, Moment{Time(Seconds(1000)), wall - stopped_ago}).now().time.time_since_epoch().count();
  };
  EXPECT_NEAR(resumed(Seconds(3600)), 4600, 60);
  EXPECT_NEAR(resumed(Seconds(-3600)), 1000, 60);
  EXPECT_NEAR(resumed(std::chrono::years(9)), 1000 + 7 * 86400, 60);
}

TEST(EventLog, KeepsANameToOneField) {
  EXPECT_EQ(format_event("e", {{"a", "plain"}, {"b", "x\" y=1\n"}, {"c", ""}}),
            R"(event=e a=plain b="x\" y=1\\x0a" c="")");
}

}  // namespace
}  // namespace memscout::daemon
