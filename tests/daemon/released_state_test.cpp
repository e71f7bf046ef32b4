// released_state/ is the state folder of a real run of the last release that wrote format 1, on a declared node at 200
// times real speed. released_answers.json is what that agent's API said just before it stopped.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "agent/base/files.h"
#include "agent/daemon/reporter.h"
#include "tests/support/file_tree.h"

namespace memscout::daemon {
namespace {

void expect_as_answered(const TargetReport& target, const nlohmann::json& answer) {
  for (const auto& [name, state] : answer.at("states").items()) {
    const auto resource = Resource::named(name).value();
    EXPECT_EQ(name_of(target.verdicts.at(resource).state), state.get<std::string>()) << name;
    const auto chart = target.chart(resource);
    const auto& first = answer.at("first_points").at(name);
    ASSERT_GT(chart.size(), 40) << name;
    EXPECT_NEAR(chart.front().time.time_since_epoch().count(), first.at(0), 0.1);
    EXPECT_EQ(chart.front().floor, first.at(1));
  }
  ASSERT_EQ(static_cast<bool>(target.post_mortem), answer.contains("post_mortem"));
  if (!target.post_mortem) return;
  const auto& told = answer.at("post_mortem");
  EXPECT_EQ(target.post_mortem->kills, told.at("kills"));
  EXPECT_EQ(target.post_mortem->memory->anon, told.at("memory").at("anon_bytes"));
  EXPECT_EQ(target.post_mortem->verdicts.at(Resource::memory).growth->per_second,
            told.at("verdict").at("growth").at("per_second"));
}

TEST(ReleasedState, OpensWithItsVerdictsChartsAndPostMortemsAndAgainOnceSavedAnew) {
  const testing::FileTree folder;
  std::filesystem::copy(MEMSCOUT_TESTS_DIR "/daemon/released_state", folder.root());
  const auto answers = nlohmann::json::parse(read_file(MEMSCOUT_TESTS_DIR "/daemon/released_answers.json").value());
  NodeSample unread{.kills_traced = true};
  for (const auto& answer : answers) {
    unread.targets.push_back({.identity = {.name = answer.at("target"), .id = answer.at("id")}});
  }

  for (const char* format : {"as released", "as saved anew"}) {
    SCOPED_TRACE(format);
    auto file = history::StateFile::open(folder.root()).value();
    Reporter reporter(Config(), [](const Event& event) {
      EXPECT_FALSE(std::holds_alternative<VerdictChanged>(event)) << "every verdict stands";
    });
    auto saved = reporter.restore(file.load().sections);
    ASSERT_TRUE(saved) << saved.error().message;
    saved->speedup = 200;
    ASSERT_TRUE(file.save(reporter.serialise(*saved)));

    const auto report = reporter.judge(*saved, unread);
    reporter.remember(std::make_shared<Report>(report));
    ASSERT_EQ(report.targets.size(), answers.size());
    for (const auto& answer : answers) {
      const std::string name = answer.at("target");
      SCOPED_TRACE(name);
      const auto named_so = [&](const TargetReport& target) { return target.sample.identity.name == name; };
      expect_as_answered(*std::ranges::find_if(report.targets, named_so), answer);
    }
  }
}

}  // namespace
}  // namespace memscout::daemon
