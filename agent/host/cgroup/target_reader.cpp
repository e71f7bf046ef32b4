#include "agent/host/cgroup/target_reader.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace memscout::host {
namespace {

/// A cgroup stays a target for this long after its last process, so that its last counts are seen, and so that one
/// whose processes come and go keeps its history.
constexpr Seconds kLongestEmpty{300};

std::optional<TaskCounts> tasks_from_files(const Catalogue& catalogue, const Owner& owner) {
  std::optional<TaskCounts> sum;
  for (const auto member : owner.members) {
    const auto counts = CgroupFolder(catalogue.hierarchy(), *catalogue.path_of(member)).tasks();
    if (!counts) continue;
    if (!sum) sum.emplace();
    sum->threads += counts->threads;
    if (counts->processes) sum->processes = sum->processes.value_or(0) + *counts->processes;
  }
  return sum;
}

TaskSurvey survey_of(CgroupId owner, const TaskSurveys& surveys) {
  const auto found = surveys.find(owner);
  return found != surveys.end() ? found->second : TaskSurvey{.counts = {.threads = 0, .processes = 0, .zombies = 0}};
}

void take_off(HugePages& outer, const HugePages& inner) {
  outer.held = minus_or_zero(outer.held, inner.held);
  if (!outer.made || !inner.made) return;
  outer.made = {minus_or_zero(outer.made->by_faults, inner.made->by_faults),
                minus_or_zero(outer.made->by_collapse, inner.made->by_collapse)};
}

/// The kernel's counts of `outer` include `inner`, which is a target of its own.
void take_off(TargetSample& outer, const TargetSample& inner) {
  const auto less = [](std::uint64_t& amount, std::uint64_t part) { amount = minus_or_zero(amount, part); };
  if (outer.memory && inner.memory) {
    for (const auto type : {&MemoryUse::anon, &MemoryUse::shmem, &MemoryUse::cache, &MemoryUse::unitemised})
      less(*outer.memory.*type, *inner.memory.*type);
    for (const auto type :
         {&MemoryUse::kernel, &MemoryUse::swap, &MemoryUse::kernel_stacks, &MemoryUse::kernel_pooled}) {
      if (auto& amount = *outer.memory.*type) less(*amount, (*inner.memory.*type).value_or(0));
    }
  }
  if (outer.huge_pages && inner.huge_pages) take_off(*outer.huge_pages, *inner.huge_pages);
  if (outer.hugetlb) less(*outer.hugetlb, inner.hugetlb.value_or(0));
  if (outer.faults && inner.faults) {
    less(outer.faults->minor, inner.faults->minor);
    less(outer.faults->major, inner.faults->major);
  }
  for (const auto& [node, bytes] : inner.placement.memory) {
    const auto same = outer.placement.memory.find(node);
    if (same == outer.placement.memory.end()) continue;
    for (const auto type : {&NodeBytes::anon, &NodeBytes::file, &NodeBytes::shmem, &NodeBytes::huge_pages})
      less(same->second.*type, bytes.*type);
  }
}

/// Two targets can want one name, as when a container's successor starts before its cgroup is removed. The younger
/// keeps it; the other is dropped if it is empty, or else goes by its path.
void settle_names(std::vector<TargetSample>& samples) {
  std::unordered_set<std::string> taken;
  for (auto& sample : samples | std::views::reverse) {
    auto& identity = sample.identity;
    if (taken.insert(identity.name).second) continue;
    identity.name = identity.cgroup;
    identity.pod.reset();
    if (!sample.tasks || sample.tasks->threads == 0 || !taken.insert(identity.name).second) identity.name.clear();
  }
  std::erase_if(samples, [](const TargetSample& sample) { return sample.identity.name.empty(); });
}

/// Whether its stall time and events are worth two more files: it cannot stall without reclaim or memory.high.
bool may_be_stalling(const TargetSample& sample, const Strain& from_stat) {
  const auto& known = sample.strain;
  const auto at_high = [](const Room& room) { return room.bound == Bound::high && room.left < room.limit / 10; };
  return known.reclaimed != from_stat.reclaimed || known.refaulted != from_stat.refaulted ||
         known.major_faults != from_stat.major_faults || std::ranges::any_of(sample.rooms, at_high);
}

/// When to read again. The first wait differs from one cgroup to the next, which spreads them over the passes.
Time next_due(std::optional<Time> due, Time now, Seconds longest, CgroupId id) {
  const auto share = static_cast<double>(id * 2654435761U % 1024) / 1024;
  return now + (due ? longest : longest * share) - Seconds(1);  // less a little, since passes jitter
}

}  // namespace

void TargetReader::follow_owners(const Catalogue& catalogue, Time now, const ReadHints& hints) {
  for (const auto& [id, owner] : catalogue.owners()) {
    if (owner.auxiliary) continue;
    auto survey = hints.tasks ? survey_of(id, *hints.tasks) : TaskSurvey{};
    const auto tasks = hints.tasks ? std::optional(survey.counts) : tasks_from_files(catalogue, owner);
    const bool occupied = tasks && tasks->threads > 0;
    auto entry = tracked_.find(id);
    if (entry == tracked_.end()) {
      if (!occupied) continue;
      CgroupFolder folder(catalogue.hierarchy(), owner.path);
      if (!folder.is(id)) continue;
      entry = tracked_.emplace(id, Tracked{std::move(folder)}).first;
    }
    auto& target = entry->second;
    if (occupied) target.occupied = now;
    target.busy = !hints.tasks || !survey.cpu_time.empty() || hints.active.contains(id);
    target.encloses = false;
    target.sample.tasks = tasks;
    target.sample.placement.cpu_time = std::move(survey.cpu_time);
    target.sample.placement.accesses = survey.accesses;
    target.sample.placement.bound_nodes = std::move(survey.bound_nodes);
    target.sample.placement.interleaving_cpu_time =
        hints.tasks ? std::optional(survey.interleaving_cpu_time) : std::nullopt;
  }
  std::erase_if(tracked_, [&](const auto& entry) {
    const auto owner = catalogue.owners().find(entry.first);
    return owner == catalogue.owners().end() || owner->second.auxiliary || now - entry.second.occupied > kLongestEmpty;
  });
}

void TargetReader::follow_kubelet(const Catalogue& catalogue, Time now) {
  if (now < eviction_due_) return;
  std::optional<std::uint64_t> kubelet;
  bool has_pods = false;
  for (const auto& [id, target] : tracked_) {
    const auto& identity = catalogue.owners().at(id).identity;
    has_pods = has_pods || !identity.pod_uid.empty();
    if (identity.name == "kubelet.service" || identity.name == "kubelet") kubelet = target.folder.first_process();
  }
  if (!has_pods) return;
  eviction_ = read_eviction_threshold(catalogue.roots(), kubelet);
  eviction_due_ = now + kLongestUnread;
}

void TargetReader::read_memory(Tracked& target, const Surroundings& surroundings, const HugetlbReader& hugetlb,
                               Time now) {
  auto& sample = target.sample;
  const auto stat = target.folder.memory_stat(surroundings.has_swap());
  sample.memory = stat.memory;
  sample.faults = stat.faults;
  sample.huge_pages = stat.huge_pages;
  target.strained = target.strained || may_be_stalling(sample, stat.strain);
  if (target.strained || now >= target.confines_due) {
    const auto strain = target.folder.strain(stat.strain, target.encloses);
    target.strained = std::exchange(sample.strain, strain) != strain && target.confines_due;
  }
  sample.placement.memory = target.folder.numa_stat();
  const auto use = hugetlb.read(sample.identity.cgroup, sample.placement);
  sample.hugetlb = use && (use->held > 0 || sample.hugetlb) ? std::optional(use->held) : std::nullopt;
  target.hugetlb_room = use ? use->room : std::nullopt;
}

void TargetReader::refresh(Tracked& target, const Owner& owner, Surroundings& surroundings,
                           const HugetlbReader& hugetlb, Time now, const ReadHints& hints) {
  auto& sample = target.sample;
  const auto id = owner.identity.id;
  const bool watched = hints.watched.contains(id);
  const bool at_rest = !target.busy && !target.encloses && !target.strained && !watched;
  sample.identity = owner.identity;
  if (!at_rest || now >= target.read_due) {
    const auto nodes_before = sample.placement.allowed_nodes;  // a change moves its pages
    if (hints.cpusets) surroundings.read_cpuset(owner.path, sample.placement);
    const auto charged = at_rest ? target.folder.charged() : std::nullopt;
    const bool unchanged = std::exchange(target.charged_at_rest, charged) == charged && charged &&
                           sample.placement.allowed_nodes == nodes_before;
    if (!unchanged || now >= target.confines_due) read_memory(target, surroundings, hugetlb, now);
    target.own_limit = target.folder.memory_limit();
    target.read_due = next_due(target.read_due, now, kLongestUnread, id);

    if (watched || now >= target.confines_due) {
      target.confines = surroundings.confines(owner.path, target.folder, sample);
      target.confines_due = next_due(target.confines_due, now, kLongestUnread * (target.busy ? 1 : 5), id);
    }
    // A reading that failed, as for want of descriptors, is not one to keep.
    target.has_memory_files = target.has_memory_files || sample.memory;
    if (target.has_memory_files && !sample.memory) target.read_due = target.confines_due = std::nullopt;
  }
  surroundings.measure_rooms(target.own_limit, target.confines, sample);
  if (target.hugetlb_room) sample.rooms.push_back(*target.hugetlb_room);
}

CgroupId TargetReader::enclosing_target(const Catalogue& catalogue, const Owner& owner) const {
  const auto* above = catalogue.enclosing(owner);
  while (above != nullptr && !tracked_.contains(above->identity.id)) above = catalogue.enclosing(*above);
  return above == nullptr ? 0 : above->identity.id;
}

std::vector<TargetSample> TargetReader::read(const Catalogue& catalogue, Time now, const ReadHints& hints) {
  follow_owners(catalogue, now, hints);
  std::unordered_multimap<CgroupId, CgroupId> nested;
  for (const auto& [id, target] : tracked_) {
    if (const auto outer = enclosing_target(catalogue, catalogue.owners().at(id))) {
      nested.emplace(outer, id);
      tracked_.at(outer).encloses = true;
    }
  }
  follow_kubelet(catalogue, now);
  Surroundings surroundings(catalogue.roots(), catalogue.hierarchy(), eviction_);
  const HugetlbReader hugetlb(catalogue.roots(), catalogue.hierarchy());
  for (auto& [id, target] : tracked_) refresh(target, catalogue.owners().at(id), surroundings, hugetlb, now, hints);

  std::vector<TargetSample> samples;
  samples.reserve(tracked_.size());
  for (auto& [id, target] : tracked_) {
    auto& sample = samples.emplace_back(target.sample);
    for (auto [inner, end] = nested.equal_range(id); inner != end; ++inner)
      take_off(sample, tracked_.at(inner->second).sample);
    if (!sample.faults) continue;
    // Both counts are differences, which can dip; Prometheus would take a dip for a restart.
    target.highest_faults = {std::max(target.highest_faults.minor, sample.faults->minor),
                             std::max(target.highest_faults.major, sample.faults->major)};
    sample.faults = target.highest_faults;
  }
  settle_names(samples);
  return samples;
}

FaultCounts TargetReader::read_faults() const {
  FaultCounts counts;
  for (const auto& [id, target] : tracked_) {
    if (!target.busy || target.encloses) continue;
    if (const auto faults = target.folder.memory_stat(false).faults) counts[id] = faults->total();
  }
  return counts;
}

Result<std::vector<TargetSample>> read_targets_once(const Roots& roots) {
  auto catalogue = Catalogue::open(roots);
  if (!catalogue) return tl::unexpected(catalogue.error());
  return catalogue->refresh().map([&] { return TargetReader().read(*catalogue, Time{}); });
}

}  // namespace memscout::host
