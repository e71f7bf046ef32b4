#pragma once

// Which name stands for a target's leak, and for how long.

#include <memory>
#include <optional>

#include "memscout/report.h"

namespace memscout::analysis {

/// From the most trusted evidence on the most urgent suspicion that has any. Nothing for evidence that is in doubt, or
/// for code without a name.
std::optional<Cause> cause_in(const Profile& profile, const TargetVerdicts& verdicts, WallTime now);

/// A cause, and the profile to show with it.
struct Conclusion {
  Boxed<Cause> cause;
  std::shared_ptr<const Profile> profile;
};

/// Evidence comes and goes: a profile ends, starts again with its process, or is crowded out. So a conclusion stands,
/// with its age, until there is a better one or its leak is over. `target` has its verdicts and its post-mortem.
Conclusion conclude(const TargetReport& target, std::shared_ptr<const Profile> latest, const Conclusion& standing,
                    WallTime now);

}  // namespace memscout::analysis
