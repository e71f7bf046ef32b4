#pragma once

// A profile for people and for other tools.

#include <optional>
#include <string>
#include <string_view>

#include "memscout/profile.h"

namespace memscout::output {

/// The name in JSON and pprof: "go_heap".
std::string_view evidence_name(Evidence kind);
/// For a heading: "Go heap, by where it was allocated".
std::string_view evidence_title(Evidence kind);
/// "thread_stacks".
std::string_view mapping_name(MappingKind kind);

/// One sentence that names the top stack, or nothing when the profile has none.
std::string profile_headline(const Profile& profile);

/// The whole profile in plain words: one paragraph a line, not wrapped.
std::string profile_paragraphs(const Profile& profile);

/// Gzipped pprof, with one sample type for each kind of evidence.
std::string profile_pprof(const Profile& profile);

/// "process;outer;inner 4096" lines for one kind of evidence, by default the most telling.
std::string profile_folded(const Profile& profile, std::optional<Evidence> kind = {});

}  // namespace memscout::output
