#pragma once

// What all pages share. Arguments named `html` are markup; all others are text, and are escaped here.

#include <string>
#include <string_view>
#include <vector>

#include "agent/output/words/paragraph.h"
#include "memscout/report.h"

namespace memscout::output {

inline constexpr std::string_view kLinkToIndex = R"(<nav><a href="./">All targets</a></nav>)";

std::string page_document(std::string_view title, std::string_view html);

/// Empty if `html` is.
std::string page_section(std::string_view heading, std::string_view html);

std::string page_paragraphs(const std::vector<Paragraph>& paragraphs);

/// The target's worst state, or "ended" or "ignored".
std::string state_badge(const TargetReport& target);

/// The node, the time and the version.
std::string report_byline(const Report& report);

}  // namespace memscout::output
