#include "memscout/profile.h"

#include <algorithm>
#include <map>

namespace memscout {
namespace {

/// The code that touches pages is not to blame for a leak of threads. Goroutines are no resource: they take memory.
bool bears_on(const EvidenceKind& kind, Resource resource) {
  if (resource->culprit.empty()) return false;
  const auto counts = [&kind](Resource each) { return !kind.counts_bytes() && each->one == kind.counts; };
  return std::ranges::any_of(Resource::all(), counts) ? counts(resource) : resource->unit == Unit::bytes;
}

}  // namespace

const StackSet* leading_evidence(const Profile& profile) {
  return !profile.evidence.empty() && profile.evidence.front().doubt.empty() ? &profile.evidence.front() : nullptr;
}

const StackSet* evidence_on(Resource resource, const Profile& profile) {
  const auto set =
      std::ranges::find_if(profile.evidence, [&](const StackSet& each) { return bears_on(each.kind, resource); });
  return set != profile.evidence.end() && set->doubt.empty() ? &*set : nullptr;
}

const Frame& leading_frame(const StackSet& set) {
  std::map<std::string, std::uint64_t> held;
  for (const auto& stack : set.stacks) held[stack.frames[stack.blamed].label()] += stack.held;
  const auto& leader = *std::ranges::max_element(
      set.stacks, {}, [&](const HeldStack& stack) { return held.at(stack.frames[stack.blamed].label()); });
  return leader.frames[leader.blamed];
}

/// The heaps come with the fastest growth first.
const Collection* main_holder(const Profile& profile) {
  if (profile.heaps.empty() || profile.heaps.front().holders.empty()) return nullptr;
  const auto& first = profile.heaps.front().holders.front();
  return first.holds_growth ? &first : nullptr;
}

bool has_answer(const Profile& profile) {
  const auto* set = leading_evidence(profile);
  return set != nullptr && (set->kind.has_code || main_holder(profile) != nullptr);
}

}  // namespace memscout
