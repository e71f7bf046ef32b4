// One row is all that a resource needs to reach every output.

#include <gmock/gmock.h>

#include "agent/output/html/pages.h"
#include "agent/output/terminal/explanation_view.h"
#include "agent/output/terminal/top_table.h"
#include "tests/daemon/scripted_reporter.h"

namespace memscout::daemon {
namespace {

/// The row stays in the table for the tests that follow, so it reads only this test's target.
Resource widgets() {
  static const auto resource = Resource::define({
      .name = "widgets",
      .one = "widget",
      .many = "widgets",
      .title = "Widgets in stock",
      .read =
          [](const TargetSample& sample) {
            return sample.identity.name == "workshop" ? sample.traced.user_faults : std::nullopt;
          },
      .bounds = {Bound::pids},
      .least_growth = [](const LeakSettings&) { return 100.0; },
      .advice = [](const TargetSample&, std::optional<MemoryType>) { return std::string_view("Sell some widgets."); },
  });
  return resource;
}

using MadeUpResource = ScriptedReporter;

TEST_F(MadeUpResource, IsFoundInEveryOutput) {
  using ::testing::AllOf;
  using ::testing::ContainsRegex;
  using ::testing::HasSubstr;
  const auto resource = widgets();
  start("workshop", [](std::uint64_t age, TargetSample& sample) {
    sample.traced.user_faults = 50 + minus_or_zero(age, 1200);
    sample.rooms = {{Bound::pids, 9000 - *sample.traced.user_faults, 9000}};
  });
  run(std::chrono::minutes(20));
  EXPECT_EQ(target("workshop").verdicts.at(resource).state, State::stable);
  EXPECT_THAT(scrape(), ::testing::Not(HasSubstr("widgets"))) << "a quiet resource has no series";

  run(std::chrono::minutes(40));
  restart_agent();
  pass();
  const auto& workshop = target("workshop");
  EXPECT_EQ(events<VerdictChanged>().back().resource, resource);
  EXPECT_GT(workshop.chart(resource).size(), 50) << "its history is in the state file";
  EXPECT_THAT(words("workshop"), AllOf(HasSubstr("workshop is leaking widgets"), HasSubstr("widgets/h"),
                                       HasSubstr("of 9000 in"), HasSubstr("Sell some widgets.")));
  EXPECT_THAT(scrape(), AllOf(ContainsRegex("memscout_leaking\\{[^}]*resource=\"widgets\"[^}]*\\} 1"),
                              ContainsRegex("memscout_exhaustion_seconds\\{[^}]*pids")));
  EXPECT_THAT(output::index_page(*report_), HasSubstr("widgets/h"));
  EXPECT_THAT(output::target_page({workshop, *report_}), HasSubstr("<h3>Widgets in stock</h3><svg"));

  // The commands see only what the JSON carries.
  const auto listed = output::read_json<Report>(output::write_json(*report_)).value();
  EXPECT_THAT(output::render_top(listed), AllOf(HasSubstr("leaking widgets"), HasSubstr("widgets/h")));
  const auto answer =
      output::read_json<output::TargetAnswer>(output::write_json(output::answer_about(workshop, *report_))).value();
  EXPECT_THAT(output::worst_resource_chart(answer.target, report_->time), HasSubstr(" widgets ┤"));
}

}  // namespace
}  // namespace memscout::daemon
