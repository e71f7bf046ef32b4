#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "agent/output/json/answers.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {
namespace {

TargetReport target_with_every_part() {
  auto target = staircase_target();
  target.sample.identity.pod = PodContainer{"shop", "cart", "app"};
  target.sample.faults = {1, 2};
  target.sample.traced = {Allocated{1, 2}, 3, 4, 5};
  target.profile = profile_blaming("reload_config");
  target.findings = {{Throttled{kGiB, 0.5}}, {SharedLimit{"fs.inotify.max_user_watches", 1000, 95, 100, 9}}};
  target.blind_spots = {{"its Java heap", "it may not be read", "Allow that."}};
  target.endings = {{WallTime(Seconds(5)), 3}};
  target.post_mortem =
      PostMortem{.kill = {target.sample.identity, WallTime(Seconds(7)), OomVictim{41, "cart"}, Bound::pod, kGiB},
                 .kills = 2,
                 .memory = target.sample.memory,
                 .verdicts = target.verdicts,
                 .profile = target.profile,
                 .oom_killed = false,
                 .ending = Ending{.signal = 6}};
  return target;
}

template <typename T>
void expect_round_trip(const T& value) {
  const auto text = write_json(value);
  const auto read = read_json<T>(text);
  ASSERT_TRUE(read) << read.error().message;
  EXPECT_EQ(write_json(*read), text);
}

TEST(ModelJson, WhatIsWrittenIsReadBack) {
  const auto target = target_with_every_part();
  auto report = report_of({target, {.gone = true}});
  report.probes = {{.name = "faults", .duty = 0.5}, {.name = "oom", .problem = "no"}};
  expect_round_trip(report);
  expect_round_trip(answer_about(target, report));
  expect_round_trip(*target.post_mortem);
}

TEST(ModelJson, AListOfTargetsLeavesOutProfiles) {
  EXPECT_THAT(write_json(report_of({target_with_every_part()})), ::testing::Not(::testing::HasSubstr("reload_config")));
  EXPECT_THAT(write_json(*target_with_every_part().post_mortem), ::testing::HasSubstr("reload_config"));
}

TEST(ModelJson, AMissingReadingHasNoField) {
  const nlohmann::json json = TargetSample{};
  EXPECT_EQ(json.dump(), R"({"cgroup":"","kind":"","target":"","workload":""})");
}

TEST(ModelJson, AnotherDocumentIsAnError) {
  for (const auto* text : {"", "<html>", "null", "[]", "{}", R"({"nodes": [1]})"}) {
    EXPECT_FALSE(read_json<Report>(text)) << text;
    EXPECT_FALSE(read_json<MachineNuma>(text)) << text;
    EXPECT_FALSE(read_json<TargetAnswer>(text)) << text;
  }
}

TEST(ModelJson, AWorstVerdictOfANewerVersionIsNotPassedOver) {
  nlohmann::json json = stable_target();
  json["verdicts"]["novelty"] = json["verdicts"]["memory"];
  EXPECT_EQ(read_json<TargetReport>(json.dump()).value().verdicts.size(), 3U);
  json["resource"] = "novelty";
  EXPECT_EQ(read_json<TargetReport>(json.dump()).error().message, "this version cannot show a verdict on novelty");
}

TEST(ModelJson, NamesThatAreReadStayText) {
  EXPECT_EQ(read_json<Refusal>(R"({"error": "a\u001b[2J"})").value().error, R"(a\x1b[2J)");
}

}  // namespace
}  // namespace memscout::output
