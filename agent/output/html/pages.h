#pragma once

// The agent's web pages. Each is one self-contained file, and only the list makes a request: to refresh itself.

#include <string>
#include <string_view>

#include "agent/output/words/explanation.h"
#include "memscout/report.h"

namespace memscout::output {

/// All targets, worst first.
std::string index_page(const Report& report);

/// One that is to be saved has no link to the agent.
std::string target_page(const Subject& subject);

/// What the node itself holds.
std::string node_page(const Report& report, bool saved);

/// For a profile of a target that no agent watches.
std::string profile_page(const Profile& profile);

/// For a name that fits several targets or none: links to those that may be meant.
std::string choice_page(const Report& report, std::string_view wanted);

std::string refusal_page(std::string_view why);

inline constexpr std::string_view kPageEnding = ".html", kPprofEnding = ".pb.gz", kFoldedEnding = ".folded";

/// "shop_cart_app-objects.folded": safe in a header and in any file system. `evidence` may be empty.
std::string download_name(std::string_view subject, std::string_view evidence, std::string_view ending);

}  // namespace memscout::output
