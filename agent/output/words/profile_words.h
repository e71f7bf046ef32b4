#pragma once

// A profile in plain words.

#include <string>
#include <string_view>
#include <vector>

#include "agent/output/words/paragraph.h"
#include "memscout/profile.h"

namespace memscout::output {

/// For a heading: "Go heap growth, by where it was allocated".
std::string_view evidence_title(Evidence kind);

/// One sentence that names the top stack, or nothing when the profile has none.
std::string profile_headline(const Profile& profile);

/// The whole profile: at least one paragraph.
std::vector<Paragraph> profile_paragraphs(const Profile& profile);

}  // namespace memscout::output
