#pragma once

// A profile in plain words.

#include <string>
#include <vector>

#include "agent/output/words/explanation.h"
#include "memscout/profile.h"

namespace memscout::output {

/// What holds the growth, or else what a census found; empty if the profile has neither.
std::string profile_headline(const Profile& profile);

/// Where to start, or how to find out; empty if the profile has no advice. Nothing else may say where to start.
Paragraph profile_next_step(const Profile& profile);

/// The whole profile: at least one paragraph.
std::vector<Paragraph> profile_paragraphs(const Profile& profile);
/// The same with its next step, for a reader who has no verdict to go with it.
Explanation profile_alone(const Profile& profile);

}  // namespace memscout::output
