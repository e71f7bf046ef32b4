#include "agent/analysis/verdict/cause.h"

#include <algorithm>
#include <utility>

namespace memscout::analysis {
namespace {

std::optional<Cause> cause_from_evidence(Resource resource, const StackSet& set, const Profile& profile, WallTime now) {
  const auto* holder = set.kind.has_code ? nullptr : main_holder(profile);
  if (holder != nullptr) return Cause{resource, "holder", holder->path, now};
  const auto& frame = leading_frame(set);
  if (frame.function.empty() || frame.generated) return std::nullopt;
  return Cause{resource, set.kind.has_code ? "function" : "type", frame.function, now};
}

std::optional<Cause> cause_of_leak(Resource resource, const Profile& profile, WallTime now) {
  const auto* set = evidence_on(resource, profile);
  if (set == nullptr) return std::nullopt;
  if (auto cause = cause_from_evidence(resource, *set, profile, now); cause || !set->kind.counts_bytes()) return cause;
  // A stripped program's functions have no names, but its classes do.
  const auto types = std::ranges::find_if(profile.evidence, [](const StackSet& each) {
    return each.kind.counts_bytes() && !each.kind.has_code && each.doubt.empty();
  });
  return types != profile.evidence.end() ? cause_from_evidence(resource, *types, profile, now) : std::nullopt;
}

/// A holder or a function says where to look. A type only says what to look for.
bool says_less(const Cause& one, const Cause& other) { return one.kind == "type" && other.kind != "type"; }

}  // namespace

std::optional<Cause> cause_in(const Profile& profile, const TargetVerdicts& verdicts, WallTime now) {
  std::optional<Cause> of_a_suspect;
  for (const auto& [resource, verdict] : verdicts_worst_first(verdicts)) {
    if (verdict->state < State::suspect || verdict->explained_by) continue;
    auto cause = cause_of_leak(resource, profile, now);
    if (cause && verdict->state == State::leaking) return cause;
    if (!of_a_suspect) of_a_suspect = std::move(cause);
  }
  return of_a_suspect;
}

Conclusion conclude(const TargetReport& target, std::shared_ptr<const Profile> latest, const Conclusion& standing,
                    WallTime now) {
  const auto cause_from = [&](const std::shared_ptr<const Profile>& profile) {
    return profile ? cause_in(*profile, target.verdicts, now) : std::nullopt;
  };
  Conclusion conclusion{.profile = std::move(latest)};
  auto cause = cause_from(conclusion.profile);
  if (auto earlier =
          standing.cause && standing.profile != conclusion.profile ? cause_from(standing.profile) : std::nullopt;
      earlier && (!cause || says_less(*cause, *earlier))) {
    cause = std::move(earlier);
    conclusion.profile = standing.profile;
  }
  // In a crash loop, no instance may live long enough for a profile of its own.
  if (!cause && target.post_mortem) {
    cause = cause_from(target.post_mortem->profile);
    if (cause) conclusion.profile = target.post_mortem->profile;
  }
  if (!cause) return conclusion;
  if (standing.cause && standing.cause->name == cause->name) cause->since = standing.cause->since;
  conclusion.cause = std::move(*cause);
  return conclusion;
}

}  // namespace memscout::analysis
