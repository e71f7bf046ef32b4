#pragma once

// A profile in the formats of other tools.

#include <string>
#include <string_view>

#include "memscout/profile.h"

namespace memscout::output {

/// The evidence called `kind`, or if that is empty the most trusted that has code, or failing that any. It may be null.
const StackSet* choose_evidence(const Profile& profile, std::string_view kind);

/// Gzipped pprof, with one sample type for each kind of evidence and the chosen one as its default. Throws if zlib has
/// no memory.
std::string profile_pprof(const Profile& profile, std::string_view kind = {});

/// "process;outer;inner 4096" lines for the chosen evidence.
std::string profile_folded(const Profile& profile, std::string_view kind = {});

}  // namespace memscout::output
