#pragma once

// A target's report in plain words: the verdict, its evidence, and what to do next.

#include <string>
#include <vector>

#include "memscout/report.h"

namespace memscout::output {

/// Paragraphs of printable text, not wrapped. Any part but the first may be empty.
struct Explanation {
  std::vector<std::string> verdicts;
  std::vector<std::string> post_mortem;
  std::vector<std::string> profile;
  std::vector<std::string> numa;
  std::vector<std::string> next_steps;
};

Explanation explain_in_parts(const TargetReport& target, const Report& report);

/// All the parts, in that order.
std::vector<std::string> explain(const TargetReport& target, const Report& report);

std::vector<std::string> explain_profile(const Profile& profile);

/// `paragraph` without its advice to take a profile, for a user who has just done so.
std::string without_advice_to_profile(std::string paragraph);

/// The room that `verdict`'s forecast runs out of, if it has one.
const Room* exhausted_room(const TargetSample& sample, const Verdict& verdict);

/// "its limit", "the node's memory".
std::string_view bound_words(Bound bound);

}  // namespace memscout::output
