#include "agent/output/words/leak_cause.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/words/census_words.h"
#include "agent/output/words/evidence_words.h"

namespace memscout::output {
namespace {

/// A C++ template's name can run to kilobytes, and some Prometheus services refuse a scrape for one long label.
constexpr std::size_t kLongestCauseName = 160;

/// The code that touches pages is not to blame for a leak of threads. Goroutines are no resource: they take memory.
bool accounts_for(const EvidenceKind& kind, Resource resource) {
  const auto counts = [&kind](Resource each) { return !kind.counts_bytes() && each->one == kind.counts; };
  return std::ranges::any_of(Resource::all(), counts) ? counts(resource) : resource->unit == Unit::bytes;
}

std::optional<LeakCause> cause_of_leak(Resource resource, const Profile& profile) {
  const auto set =
      std::ranges::find_if(profile.evidence, [&](const StackSet& each) { return accounts_for(each.kind, resource); });
  if (set == profile.evidence.end() || !set->doubt.empty()) return std::nullopt;

  const auto cause = [&](std::string_view kind, const std::string& name) {
    return LeakCause{resource, kind, cut_end(name, kLongestCauseName), evidence_clause(*set, profile) + "."};
  };
  const auto* holder = set->kind.has_code ? nullptr : main_holder(profile);
  if (holder != nullptr) return cause("holder", holder->path);
  const auto& frame = leading_frame(*set);
  if (frame.function.empty() || frame.generated) return std::nullopt;
  return cause(set->kind.has_code ? "function" : "type", frame.function);
}

}  // namespace

std::optional<LeakCause> leading_cause(const TargetReport& target) {
  // In a crash loop, no instance may live long enough for a profile of its own.
  const auto& profile = target.profile || !target.post_mortem ? target.profile : target.post_mortem->profile;
  if (!profile) return std::nullopt;
  for (const auto& [resource, verdict] : verdicts_worst_first(target.verdicts)) {
    if (verdict->state != State::leaking || verdict->explained_by) continue;
    if (auto cause = cause_of_leak(resource, *profile)) return cause;
  }
  return std::nullopt;
}

}  // namespace memscout::output
