#include <gmock/gmock.h>

#include "agent/output/json/model_json.h"
#include "agent/output/terminal/top_table.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {
namespace {

/// As the command has it: through the API's JSON.
std::string top_of(std::vector<TargetReport> targets) {
  return render_top(read_json<Report>(write_json(report_of(std::move(targets)))).value());
}

TEST(Top, ShowsWhatIsAbsentAsADash) {
  EXPECT_EQ(top_of({staircase_target("cart"), {.sample = {.identity = {.name = "till"}}}}),
            "node-a: 2 targets, 1 leaking, 0 suspect\n\n"
            "TARGET  STATE    SHAPE         HELD  CACHE  LIMIT     GROWTH   TIME LEFT  THREADS  NOTES\n"
            "cart    leaking  staircase  1.4 GiB    0 B      -  1.9 GiB/h  6 h (node)       12\n"
            "till    ignored  -                -      -      -          -           -        -\n");
}

TEST(Top, EachResourceGrowsInItsOwnUnit) {
  for (const auto resource : Resource::all()) {
    if (resource->unit != Unit::count) continue;
    auto target = stable_target();
    target.verdicts[resource] = {.state = State::leaking, .shape = Shape::steady, .growth = Growth{0.1}};
    EXPECT_THAT(top_of({target}), ::testing::HasSubstr(fmt::format(" 360 {}/h", resource->many)));
  }
}

TEST(Top, NamesFindings) {
  auto target = stable_target();
  target.findings = {{Throttled{}}, {NoHeadroom{}}};
  EXPECT_THAT(top_of({target}), ::testing::AllOf(::testing::HasSubstr("0 suspect, 1 with findings"),
                                                 ::testing::EndsWith("throttled no_headroom\n")));
}

}  // namespace
}  // namespace memscout::output
