#include "agent/daemon/config.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "agent/base/files.h"
#include "agent/daemon/config_watch.h"
#include "tests/support/file_tree.h"

namespace memscout::daemon {
namespace {

Result<Config> config_from(const std::string& yaml) {
  const testing::FileTree tree{{"c.yaml", yaml}};
  Config config;
  return read_config_file(tree / "c.yaml", config).map([&] { return config; });
}

TEST(ConfigFile, SetsWhatItNamesAndLeavesTheRest) {
  const auto config = config_from(
      "web:\n  listen-address: ':80'\nprobes.duty: 1\nleaks:\n  min_growth_bytes: 1Gi\n  warm_up: "
      "1h30m\nnuma:\nignore: [a*, b]\n");
  ASSERT_TRUE(config) << config.error().message;
  EXPECT_EQ(config->listen_address.port, 80);
  EXPECT_EQ(config->probes.duty, probes::Duty::always);
  EXPECT_EQ(config->leaks.min_growth_bytes, kGiB);
  EXPECT_EQ(config->leaks.warm_up, Seconds(5400));
  EXPECT_THAT(config->leaks.ignore, ::testing::ElementsAre("a*", "b"));
  EXPECT_EQ(config->speedup, 1);
}

TEST(ConfigFile, MayBeEmptyOrSavedOnWindows) {
  for (const auto* yaml : {"", "{}", "# nothing\n"}) EXPECT_TRUE(config_from(yaml)) << yaml;
  EXPECT_EQ(config_from("\xef\xbb\xbfspeedup: 2\r\n")->speedup, 2);
}

TEST(ConfigFile, WhatWouldTakeMemoryWithoutEndIsRefused) {
  const auto repeated = [](std::string_view part, int times) {
    return fmt::to_string(fmt::join(std::vector(times, part), ""));
  };
  const std::vector<std::pair<std::string, std::string>> rows{
      {"{\"speedup\": 1},", "c.yaml:1: this is not YAML (a stray character"},
      {"speedup: 1\n---\n,", "c.yaml:3: this is not YAML (a stray character"},
      {repeated("[", 1'000'000), "over 50000 marks"},
      {"ignore: " + repeated("[", 100) + repeated("]", 100), "nested over 32 deep"},
      {"ignore: [&a " + repeated("x", 500'000) + repeated(", *a", 900) + "]", "with its aliases it has over 2 MiB"},
      {"ignore: [" + repeated("a,", 1001) + "]", "ignore has over 1000 entries"},
  };
  for (const auto& [yaml, words] : rows) EXPECT_THAT(config_from(yaml).error().message, ::testing::HasSubstr(words));
  EXPECT_TRUE(config_from("leaks:\n  workloads:\n" + repeated("  - {match: 'shop/my-app/*', warm_up: 2h}\n", 1000)));
}

TEST(ConfigFile, AFaultNamesTheFileTheLineAndARemedy) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"\nspeedpu: 2", "c.yaml:2: unknown key speedpu; did you mean speedup?"},
      {"leak:\n  warm_up: 1m", "c.yaml:1: unknown key leak; did you mean leaks?"},
      {"numa:\n  warm_up: 1m", "c.yaml:2: unknown key numa.warm_up; did you mean leaks.warm_up?"},
      {"speedup: fast", "c.yaml:1: speedup: 'fast' is not a number from 1 to 10000"},
      {"targets:\n  max: 1.5", "c.yaml:2: targets.max: '1.5' is not a whole number"},
      {"leaks:\n  warm_up: 20", "c.yaml:2: leaks.warm_up: '20' is not a duration such as"},
      {"numa:\n  min_size: 5 megs", "c.yaml:2: numa.min_size: '5 megs' is not a size such as"},
      {"speedup: [1]", "c.yaml:1: speedup has a list; give it one value"},
      {"speedup:", "c.yaml:1: speedup has nothing"},
      {"web: 80", "c.yaml:1: web is a section; put keys such as listen_address under it"},
      {"ignore: {a: b}", "c.yaml:1: ignore takes a list"},
      {"speedup: 1\nspeedup: 2", "c.yaml:2: speedup is set twice"},
      {"workloads: []", "c.yaml:1: unknown key workloads; did you mean leaks.workloads?"},
      {"leaks:\n  workloads: {a: b}", "c.yaml:2: leaks.workloads takes a list of entries"},
      {"leaks:\n  workloads:\n  - warm_up: 1h", "c.yaml:3: leaks.workloads takes a list of entries that each have a"},
      {"leaks:\n  workloads:\n  - match: [a, b]", "c.yaml:3: give each entry one pattern"},
      {"leaks:\n  workloads:\n  - match: a\n    size: 1Gi", "c.yaml:4: a workload has no key size; it takes match, "},
      {"leaks:\n  workloads:\n  - match: a\n    warm_up: 2", "c.yaml:4: leaks.warm_up: '2' is not a duration"},
      {"- a", "c.yaml:1: expected keys with values"},
      {"a: b\n c: d", "c.yaml:2: this is not YAML"},
  };
  for (const auto& [yaml, message] : rows) {
    const auto config = config_from(yaml);
    ASSERT_FALSE(config) << yaml;
    EXPECT_THAT(config.error().message, ::testing::HasSubstr(message));
  }
}

TEST(ConfigFile, AWorkloadInheritsWhatItLeavesOut) {
  auto config = config_from("leaks:\n  workloads: [{match: 'shop/*', min-growth-bytes: 4Gi}]\n  warm_up: 1h").value();
  config.leaks.crash_loop_kills = 7;  // as a flag does
  resolve_workloads(config);
  const auto& shop = config.leaks.for_target("shop/cart-1/app", "shop/cart/app");
  EXPECT_EQ(shop.min_growth_bytes, 4 * kGiB);
  EXPECT_EQ(shop.warm_up, Seconds(3600));
  EXPECT_EQ(shop.crash_loop_kills, 7);
  EXPECT_EQ(config.leaks.for_target("bank/db-1/app", "bank/db/app").min_growth_bytes, 8 * kMiB);
}

class WatchedConfig : public ::testing::Test {
 protected:
  Result<Config> load() const {
    Config config;
    return read_config_file(tree_ / "c.yaml", config).map([&] { return config; });
  }
  ConfigSource source() const {
    auto loaded = load().value().source;
    loaded.load_again = [this] { return load(); };
    return loaded;
  }
  std::optional<LeakSettings> after_edit(const std::string& yaml) {
    std::ofstream(tree_ / "c.yaml") << yaml;
    EXPECT_FALSE(watch_.poll()) << "it may be half written";
    return watch_.poll();
  }

  testing::FileTree tree_{{"c.yaml", "speedup: 2"}};
  ConfigWatch watch_{source()};
};

TEST_F(WatchedConfig, AnEditAppliesOnce) {
  EXPECT_FALSE(watch_.poll());
  EXPECT_EQ(after_edit("speedup: 2\nleaks: {warm_up: 1h}").value().warm_up, Seconds(3600));
  EXPECT_FALSE(watch_.poll());
  EXPECT_FALSE(watch_.problem());
}

TEST_F(WatchedConfig, ABadEditIsRefusedUntilItIsMended) {
  EXPECT_FALSE(after_edit("speedup: 2\nleaks: {warm_up: soon}"));
  EXPECT_THAT(watch_.problem().value(), ::testing::HasSubstr("c.yaml:2: leaks.warm_up: 'soon'"));
  EXPECT_TRUE(after_edit("speedup: 2"));
  EXPECT_FALSE(watch_.problem());

  std::filesystem::remove(tree_ / "c.yaml");
  EXPECT_FALSE(watch_.poll() || watch_.poll());
  EXPECT_THAT(watch_.problem().value(), ::testing::HasSubstr("No such file"));
}

TEST_F(WatchedConfig, OtherKeysWaitForARestart) {
  EXPECT_THAT(after_edit("probes.duty: 1\nignore: a").value().ignore, ::testing::ElementsAre("a"));
  EXPECT_EQ(watch_.problem(), "restart the agent to apply the new probes.duty, speedup");
}

TEST(ConfigFile, EveryKeyIsInTheManual) {
  const auto manual = read_file(MEMSCOUT_TESTS_DIR "/../docs/configuration.md").value();
  for (const auto& known : all_settings())
    EXPECT_NE(manual.find("`" + known.key + "`"), std::string::npos) << known.key;
}

}  // namespace
}  // namespace memscout::daemon
