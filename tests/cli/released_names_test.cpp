// Every name in released_names.txt is still there, in what the product really prints, serves and ships.

#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "agent/base/files.h"
#include "agent/base/owned.h"
#include "agent/cli/scan/scan_output.h"
#include "agent/daemon/config.h"
#include "agent/http/routes.h"
#include "tests/cli/full_report.h"
#include "tests/support/file_tree.h"

namespace memscout::cli {
namespace {

using nlohmann::json;
using NameWords = std::vector<std::string>;

const std::filesystem::path kChartFolder = MEMSCOUT_TESTS_DIR "/../helm/memscout";

/// The words after the first, of each line that starts with `kind`.
std::vector<NameWords> released(const std::string& kind) {
  std::vector<NameWords> all;
  std::istringstream lines(read_file(MEMSCOUT_TESTS_DIR "/cli/released_names.txt").value());
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kind + " ")) continue;
    std::istringstream words(line.substr(kind.size()));
    all.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
  }
  EXPECT_FALSE(all.empty()) << kind;
  return all;
}

std::string printed_by(const std::string& arguments, const std::string& name = "memscout") {
  // NOLINTNEXTLINE(bugprone-command-processor): the arguments are the test's own
  const Owned<FILE, ::pclose> program(::popen((MEMSCOUT_BUILD_DIR "/" + name + " " + arguments).c_str(), "r"));
  return read_file(fmt::format("/proc/self/fd/{}", ::fileno(program.get()))).value();
}

http::HttpResponse served_at(const std::string& path) {
  const auto now = http::Routes::Clock::now();
  http::Routes routes({.cause = true}, now);
  auto report = full_report();
  if (path == "/metrics") {  // evidence that is in doubt names no cause
    auto profile = *report.targets.front().profile;
    profile.evidence.front().doubt.clear();
    report.targets.front().profile = std::make_shared<Profile>(std::move(profile));
  }
  routes.publish(std::make_shared<Report>(std::move(report)), now);
  return routes.answer({.path = path, .query = {{"target", "shop/cart/app"}}, .peer = "127.0.0.1"}, now);
}

bool has_json_path(const json& value, std::string_view path) {
  if (path.empty()) return true;
  auto key = take_until(path, '.');
  const bool is_list = key.ends_with("[]");
  if (is_list) key.remove_suffix(2);
  const auto field = value.find(key);
  if (field == value.end()) return false;
  if (!is_list) return has_json_path(*field, path);
  return field->is_array() && !field->empty() && has_json_path(field->front(), path);
}

bool has_yaml_path(const YAML::Node& node, const std::string& path) {
  // A key may itself have dots, as "kubernetes.io/os" does.
  return node.IsMap() && std::any_of(node.begin(), node.end(), [&](const auto& entry) {
           const auto key = entry.first.Scalar();
           return path == key ||
                  (path.starts_with(key + ".") && has_yaml_path(entry.second, path.substr(key.size() + 1)));
         });
}

void expect_flags(const std::string& kind, const std::string& program) {
  std::map<std::string, std::string> help;
  for (const auto& words : released(kind)) {
    const auto& command = words.at(0);
    if (!help.contains(command)) help[command] = printed_by(command + " --help", program);
    EXPECT_THAT(help[command], ::testing::ContainsRegex("\n  (-[a-zA-Z],)?" + words.at(1) + "[ ,\n]")) << command;
  }
}

TEST(ReleasedNames, Flags) { expect_flags("flag", "memscout"); }
TEST(ReleasedNames, PluginFlags) { expect_flags("plugin", "kubectl-memscout"); }

TEST(ReleasedNames, ConfigKeys) {
  for (const auto& words : released("key")) {
    EXPECT_EQ(std::ranges::count(daemon::all_settings(), words.at(0), &daemon::Setting::key), 1) << words.at(0);
  }
}

TEST(ReleasedNames, Routes) {
  for (const auto& words : released("route")) EXPECT_EQ(served_at(words.at(0)).status, 200) << words.at(0);
}

TEST(ReleasedNames, MetricsAndTheirLabels) {
  const auto scrape = *served_at("/metrics").body;
  for (const auto& words : released("metric")) {
    const auto start = scrape.find("\n" + words.at(0) + (words.size() > 1 ? "{" : " "));
    ASSERT_NE(start, std::string::npos) << words.at(0);
    const auto series = scrape.substr(start, scrape.find('\n', start + 1) - start);
    for (const auto& label : std::span(words).subspan(1)) {
      EXPECT_THAT(series, ::testing::ContainsRegex("[{,]" + label + "=\""));
    }
  }
}

TEST(ReleasedNames, JsonFields) {
  const memscout::testing::FileTree tree{{"series.csv", "time,rss_mib\n0,5\n"}};
  const auto targets = json::parse(*served_at("/api/v1/targets").body);
  const auto report = json::parse(*served_at("/api/v1/report").body);
  const auto numa = json::parse(*served_at("/api/v1/numa").body);
  const auto& killed = report.at("post_mortem");
  const std::map<std::string, std::vector<json>> documents{
      {"targets", {targets}},
      {"report", {report}},
      {"numa", {numa}},
      {"analyze", {json::parse(printed_by("analyze -o json " + (tree / "series.csv").string()))}},
      {"scan", {json::parse(scan_json({.workloads = {ScannedWorkload()}}))}},
      {"doctor", {json::parse(printed_by("doctor -o json --path.cgroup " + (tree / "none").string()))}},
      {"$target", {report, targets.at("targets").at(0)}},
      {"$memory", {report.at("memory"), killed.at("memory")}},
      {"$verdict", {report.at("verdicts").at("memory"), killed.at("verdict")}},
      {"$profile", {report.at("profile"), killed.at("profile")}},
      {"$placement", {report.at("numa"), numa.at("targets").at(0)}}};
  for (const auto& words : released("json")) {
    for (const auto& document : documents.at(words.at(0))) {
      EXPECT_TRUE(has_json_path(document, words.at(1))) << words.at(0) << " " << words.at(1);
    }
  }
}

TEST(ReleasedNames, Rules) {
  std::set<std::string> rules;
  for (const auto& file : std::filesystem::directory_iterator(kChartFolder / "rules")) {
    for (const auto& group : YAML::LoadFile(file.path())["groups"]) {
      for (const auto& rule : group["rules"]) rules.insert((rule["alert"] ? rule["alert"] : rule["record"]).Scalar());
    }
  }
  for (const auto& words : released("rule")) EXPECT_TRUE(rules.contains(words.at(0))) << words.at(0);
}

TEST(ReleasedNames, ChartValues) {
  const auto values = YAML::LoadFile(kChartFolder / "values.yaml");
  for (const auto& words : released("value")) EXPECT_TRUE(has_yaml_path(values, words.at(0))) << words.at(0);
}

}  // namespace
}  // namespace memscout::cli
