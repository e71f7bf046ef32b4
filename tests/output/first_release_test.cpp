// first_release/ has the answers of a real agent of the first release, on a declared node with two NUMA findings and a
// checkpoint that would stop the kubelet. A cluster has such agents for as long as its upgrade takes.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "agent/base/files.h"
#include "agent/output/json/answers.h"
#include "agent/output/terminal/numa_view.h"
#include "agent/output/terminal/top_table.h"
#include "agent/output/words/explanation.h"

namespace memscout::output {
namespace {

std::string first_release_answer(const std::string& route) {
  return read_file(MEMSCOUT_TESTS_DIR "/output/first_release/" + route + ".json").value();
}

TEST(FirstRelease, TopShowsItsNumaFindings) {
  const auto report = read_json<Report>(first_release_answer("targets"));
  ASSERT_TRUE(report) << report.error().message;
  EXPECT_THAT(render_top(*report),
              ::testing::ContainsRegex("bank/ledger-0/large +stable .* outside_promise node_pressure"));
}

TEST(FirstRelease, ItsFindingsAreExplainedInItsOwnWords) {
  const auto text = first_release_answer("report");
  const auto answer = read_json<TargetAnswer>(text);
  ASSERT_TRUE(answer) << answer.error().message;
  const auto words = fmt::to_string(fmt::join(texts_of(explain({answer->target, answer->report}).all()), "\n"));
  const auto findings = nlohmann::json::parse(text).at("numa").at("findings");
  ASSERT_EQ(findings.size(), 2U);
  for (const auto& finding : findings) {
    EXPECT_THAT(words, ::testing::HasSubstr(finding.at("verdict")));
    EXPECT_THAT(words, ::testing::HasSubstr(finding.at("remedy")));
  }
  EXPECT_THAT(words, ::testing::Not(::testing::HasSubstr("Nothing needs doing")));
}

TEST(FirstRelease, NumaShowsItsCheckpointAndTheNumbersThatDiffer) {
  const auto machine = read_json<MachineNuma>(first_release_answer("numa"));
  ASSERT_TRUE(machine) << machine.error().message;
  EXPECT_THAT(numa_view(*machine, false, std::string::npos),
              ::testing::ContainsRegex("0 +memory +free +157286400 +0 +\\+150 MiB"));
}

TEST(FirstRelease, NoFieldIsLostOrChangedInReading) {
  const auto expect_kept = [](const std::string& given, const std::string& written) {
    const auto kept = nlohmann::json::parse(written).flatten();
    const auto fields = nlohmann::json::parse(given).flatten();
    for (const auto& [pointer, value] : fields.items())
      EXPECT_EQ(kept.value(pointer, nlohmann::json()), value) << pointer;
  };
  const auto numa = first_release_answer("numa");
  expect_kept(numa, write_json(read_json<MachineNuma>(numa).value()));
  const auto targets = first_release_answer("targets");
  expect_kept(targets, write_json(read_json<Report>(targets).value()));
}

}  // namespace
}  // namespace memscout::output
