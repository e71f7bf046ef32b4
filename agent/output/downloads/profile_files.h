#pragma once

// A profile in the formats of other tools.

#include <optional>
#include <string>

#include "memscout/profile.h"

namespace memscout::output {

/// Gzipped pprof, with one sample type for each kind of evidence. Throws if zlib has no memory.
std::string profile_pprof(const Profile& profile);

/// "process;outer;inner 4096" lines for one kind of evidence, by default the most telling.
std::string profile_folded(const Profile& profile, std::optional<Evidence> kind = {});

}  // namespace memscout::output
