#include "agent/daemon/suspects.h"

#include <algorithm>
#include <array>

#include "agent/host/cgroup/target_reader.h"
#include "memscout/target_search.h"
#include "memscout/workload.h"

namespace memscout::daemon {
namespace {

/// On the detector's clock. Between two collections, a leak in a heap can look level for this long.
constexpr Seconds kSuspicionLingers = std::chrono::minutes(15);

Suspect suspect_from(const TargetIdentity& target, const host::Catalogue& catalogue, std::set<Resource> resources) {
  return {.name = target.name,
          .cgroup_ids = catalogue.owners().at(target.id).members,
          .cgroup_folders = cgroup_folders(target, catalogue),
          .resources = std::move(resources)};
}

bool is_near_a_bound(const TargetSample& sample) {
  constexpr double kNear = 0.15;  // of the bound is left
  return std::ranges::any_of(std::array{Resource::memory, Resource::heap}, [&](Resource resource) {
    const auto room = nearest_room(sample, resource);
    const auto held = resource->read(sample);
    // Of a bound that it shares, a small target is not the one to ask.
    return room && held && *held > room->left &&
           static_cast<double>(room->left) < kNear * static_cast<double>(room->limit);
  });
}

/// Code that has not been named by then has no name to give, as in an interpreter.
template <typename Figures>
bool awaits_its_code(const TargetReport& target, const Report& report) {
  constexpr Seconds kLongestSearch = std::chrono::minutes(10);
  constexpr Seconds kShortestRealSearch = std::chrono::minutes(2);  // its programs have to load
  return std::ranges::any_of(target.findings, [&](const Finding& finding) {
    const auto* figures = std::get_if<Figures>(&finding.figures);
    return figures != nullptr && figures->code.empty() &&
           report.time - finding.since < std::max(kLongestSearch / report.speedup, kShortestRealSearch);
  });
}

/// A heap's own verdict leaves out the room that its collector takes, so it is the better measure.
std::optional<Suspect::Growth> growth_to_explain(const TargetVerdicts& verdicts) {
  const auto* memory = verdict_on(verdicts, Resource::memory);
  const auto* heap = verdict_on(verdicts, Resource::heap);
  const bool is_outside_heap = memory != nullptr && memory->growth && !memory->explained_by;
  const auto* verdict = heap != nullptr && heap->growth && !is_outside_heap ? heap : memory;
  if (verdict == nullptr || !verdict->growth) return std::nullopt;
  return Suspect::Growth{.per_second = verdict->growth->per_second,
                         .observed = verdict->growth->observed,
                         .is_even = verdict->shape != Shape::staircase || verdict->steps.has_value(),
                         .is_anonymous = verdict->growing_type.value_or(MemoryType::anon) == MemoryType::anon};
}

}  // namespace

std::vector<std::string> cgroup_folders(const TargetIdentity& target, const host::Catalogue& catalogue) {
  std::vector<std::string> folders;
  const auto owner = catalogue.owners().find(target.id);
  if (!catalogue.hierarchy().real || owner == catalogue.owners().end() || target.kind == kSandboxKind) return folders;
  for (const auto id : owner->second.members)
    folders.push_back(catalogue.hierarchy().memory.native() + *catalogue.path_of(id));
  return folders;
}

std::set<Resource> Suspicions::follow(Time now, const TargetReport& target) {
  const auto id = target.sample.identity.id;
  for (const auto& [resource, verdict] : target.verdicts) {
    // No profile explains a leak of processes, for instance.
    if (verdict.state >= State::suspect && !resource->culprit.empty()) last_suspected_[id][resource] = now;
  }
  std::set<Resource> suspected;
  if (const auto found = last_suspected_.find(id); found != last_suspected_.end()) {
    for (const auto& [resource, time] : found->second) suspected.insert(resource);
  }
  return suspected;
}

void Suspicions::forget_old(Time now) {
  for (auto& [id, resources] : last_suspected_)
    std::erase_if(resources, [&](const auto& entry) { return now - entry.second > kSuspicionLingers; });
  std::erase_if(last_suspected_, [](const auto& entry) { return entry.second.empty(); });
}

std::vector<Suspect> suspects_in(Time now, const Report& report, const host::Catalogue& catalogue,
                                 Suspicions& suspicions) {
  suspicions.forget_old(now);
  std::vector<Suspect> suspects;
  if (!catalogue.hierarchy().real) return suspects;  // the pids in a copied tree are not this machine's
  for (const auto& target : report.targets) {
    // A sandbox's stacks are those of gVisor or a hypervisor, and would be blamed for the pod's leak.
    if (target.gone || target.sample.identity.kind == kSandboxKind) continue;
    auto suspected = suspicions.follow(now, target);
    const auto* memory = verdict_on(target.verdicts, Resource::memory);
    const bool bursts = memory != nullptr && memory->burst_kills > 0;
    const bool storms = awaits_its_code<FaultStorm>(target, report);
    const bool churns = awaits_its_code<ThreadChurn>(target, report);
    if (!suspected.empty() || bursts || storms || churns || (memory != nullptr && is_near_a_bound(target.sample))) {
      suspects.push_back(suspect_from(target.sample.identity, catalogue, std::move(suspected)));
      auto& suspect = suspects.back();
      suspect.bursts = bursts;
      suspect.storms = storms;
      suspect.churns = churns;
      suspect.growth = growth_to_explain(target.verdicts);
      const auto is_still_suspected = [&](Resource resource) { return is_suspected(target.verdicts, resource); };
      suspect.is_cleared =
          !bursts && !suspect.resources.empty() && std::ranges::none_of(suspect.resources, is_still_suspected);
    }
  }
  return suspects;
}

Result<Suspect> find_suspect(host::Catalogue& catalogue, std::string_view wanted) {
  if (auto walked = catalogue.refresh(); !walked) return tl::unexpected(walked.error());
  const auto samples = host::TargetReader().read(catalogue, Time{});
  std::vector<const TargetIdentity*> identities;
  identities.reserve(samples.size());
  for (const auto& sample : samples) identities.push_back(&sample.identity);
  const auto position = find_target(identities, wanted);
  if (!position) return tl::unexpected(position.error());
  const auto& target = *identities[*position];
  if (target.kind == kSandboxKind) {
    return fail("{} is a sandbox such as gVisor or Kata, and the node cannot see the code inside it", target.name);
  }
  return suspect_from(target, catalogue, {Resource::all().begin(), Resource::all().end()});
}

}  // namespace memscout::daemon
