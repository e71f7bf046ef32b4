#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <string>

#include "agent/output/json/answers.h"
#include "agent/output/words/explanation.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {

/// A target's explanation, one paragraph a line. `explain --html` and `--profile` put the API's JSON into words again,
/// so this also fails the test if the words use something that the JSON does not carry.
inline std::string explained(const TargetReport& target, const Report& report = report_of()) {
  const auto answer = answer_about(target, report);
  const auto read = read_json<TargetAnswer>(write_json(answer));
  EXPECT_TRUE(read) << read.error().message;
  if (read) {
    EXPECT_EQ(texts_of(explain({read->target, read->report}).all()), answer.explanation);
  }
  return fmt::to_string(fmt::join(answer.explanation, "\n"));
}

}  // namespace memscout::output
