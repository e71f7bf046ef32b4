#pragma once

// One kind of evidence in plain words.

#include <string>

#include "agent/output/words/paragraph.h"
#include "memscout/profile.h"

namespace memscout::output {

/// "33 MiB", "7 threads".
std::string held_amount(const EvidenceKind& kind, std::uint64_t held);

/// "94% of the growth was allocated by main.reload (config.go:88)", without a full stop.
std::string evidence_clause(const StackSet& set, const Profile& profile);

/// The same with its amounts, the runners-up and where it comes from.
Paragraph evidence_paragraph(const StackSet& set, const Profile& profile);

}  // namespace memscout::output
