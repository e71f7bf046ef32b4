#include "agent/daemon/suspects.h"

#include "agent/host/cgroup/target_reader.h"
#include "memscout/target_search.h"

namespace memscout::daemon {
namespace {

Suspect suspect_from(const TargetIdentity& target, const host::Catalogue& catalogue, bool memory, bool threads) {
  Suspect suspect{.name = target.name,
                  .cgroup_ids = catalogue.owners().at(target.id).members,
                  .memory = memory,
                  .threads = threads};
  for (const auto id : suspect.cgroup_ids)
    suspect.cgroup_folders.push_back(catalogue.hierarchy().memory.native() + *catalogue.path_of(id));
  return suspect;
}

}  // namespace

std::vector<Suspect> suspects_in(const Report& report, const host::Catalogue& catalogue) {
  std::vector<Suspect> suspects;
  if (!catalogue.hierarchy().real) return suspects;  // the pids in a copied tree are not this machine's
  for (const auto& target : report.targets) {
    if (target.gone) continue;
    const bool memory = is_suspected(target.verdicts, Resource::memory);
    const bool threads = is_suspected(target.verdicts, Resource::threads);
    if (memory || threads) suspects.push_back(suspect_from(target.sample.identity, catalogue, memory, threads));
  }
  return suspects;
}

Result<Suspect> find_suspect(host::Catalogue& catalogue, std::string_view wanted) {
  if (auto walked = catalogue.refresh(); !walked) return tl::unexpected(walked.error());
  const auto samples = host::TargetReader().read(catalogue, Time{});
  std::vector<const TargetIdentity*> identities;
  identities.reserve(samples.size());
  for (const auto& sample : samples) identities.push_back(&sample.identity);
  return find_target(identities, wanted).map([&](std::size_t position) {
    return suspect_from(*identities[position], catalogue, true, true);
  });
}

}  // namespace memscout::daemon
