#include "agent/analysis/deaths/post_mortems.h"

#include <algorithm>
#include <csignal>
#include <utility>
#include <vector>

namespace memscout::analysis {
namespace {

/// On the detector's clock. An instance that is stopped this close to its forecast has met its bound, as in an
/// eviction.
constexpr Seconds kForecastFulfilled{120};

/// A target also shows the piles of its last post-mortem, which say nothing of this death.
ByResource<Piles> piles_under_suspicion(const TargetReport& target) {
  auto piles = target.piles;
  std::erase_if(piles, [&](const auto& entry) { return !is_suspected(target.verdicts, entry.first); });
  return piles;
}

/// At a kill the limit is full of what reclaim cannot drop. The kernel's part and shared memory are read at the kill,
/// and the victim's size too; the rest is as the last pass saw it. `sample` is null if no pass saw this instance.
KillAccounts account_for_limit(const OomKill& kill, const TargetSample* sample) {
  static const MemoryUse unread;
  const auto& memory = sample != nullptr && sample->memory ? *sample->memory : unread;
  const auto victim = kill.victim.value_or(OomVictim());
  Bytes left = *kill.limit;
  const auto take = [&left](Bytes wanted) { return take_from(left, wanted); };
  KillAccounts accounts;
  accounts.kernel =
      take(std::max({kill.kernel_under_limit.value_or(0), memory.kernel.value_or(0), victim.page_tables}));
  accounts.shared = take(std::max({kill.shared_under_limit.value_or(0), memory.shmem, victim.shmem}));

  Bytes victim_before = 0;
  if (sample != nullptr && sample->processes) {
    const auto& large = sample->processes->large;
    const auto known = std::ranges::find_if(large, [&](const auto& process) { return process.id.pid == victim.pid; });
    if (known != large.end()) victim_before = known->anon;
  }
  accounts.anon = take(minus_or_zero(memory.anon, victim_before) + victim.anon);
  (kill.bound == Bound::container ? accounts.unseen : accounts.neighbours) = left;
  return accounts;
}

/// A young instance may not have been looked at, but the files are those that the last one was killed beside.
std::optional<TmpfsUse> fullest_tmpfs(const TargetReport& target, Bytes shared) {
  std::vector<TmpfsUse> known;
  if (const auto& use = target.sample.shared_memory) known = use->file_systems;
  if (target.post_mortem && target.post_mortem->tmpfs) known.push_back(*target.post_mortem->tmpfs);
  // A service on the host also sees file systems that others have filled.
  std::erase_if(known, [shared](const TmpfsUse& tmpfs) { return tmpfs.used < shared / 4 || tmpfs.used > 2 * shared; });
  const auto fullest = std::ranges::max_element(known, {}, &TmpfsUse::used);
  return fullest != known.end() ? std::optional(*fullest) : std::nullopt;
}

}  // namespace

PostMortem post_mortem_of(OomKill kill, const Report& before) {
  PostMortem post_mortem{.kill = std::move(kill)};
  const auto& killed = post_mortem.kill.target;
  const auto target = std::ranges::find_if(
      before.targets, [&](const TargetReport& each) { return each.sample.identity.name == killed.name; });
  const bool is_known = target != before.targets.end();
  const auto* sample = is_known && target->sample.identity.id == killed.id ? &target->sample : nullptr;
  if (post_mortem.kill.limit) post_mortem.accounts = account_for_limit(post_mortem.kill, sample);
  if (!is_known) return post_mortem;
  post_mortem.verdicts = target->verdicts;
  post_mortem.findings = target->findings;
  post_mortem.piles = piles_under_suspicion(*target);
  post_mortem.profile = target->profile || !target->post_mortem ? target->profile : target->post_mortem->profile;
  if (sample != nullptr) post_mortem.memory = sample->memory;
  if (post_mortem.accounts) post_mortem.tmpfs = fullest_tmpfs(*target, post_mortem.accounts->shared);
  return post_mortem;
}

std::optional<PostMortem> post_mortem_of(const EndedTarget& ended, double speedup) {
  const auto& [before, ending] = ended;
  bool leaking = false;
  bool suspected = false;
  bool met_bound = false;
  for (const auto& [resource, verdict] : before.verdicts) {
    leaking = leaking || verdict.state == State::leaking;
    suspected = suspected || (verdict.state == State::suspect && verdict.growth);
    met_bound = met_bound || (verdict.exhaustion && verdict.exhaustion->left * speedup <= kForecastFulfilled);
  }
  const bool failed = ending.failed();
  // A job that is done while it still looks as if it were warming up is no news.
  if (!leaking && !(suspected && (failed || met_bound))) return std::nullopt;
  // SIGKILL is how a rollout ends a program that ignores SIGTERM, so by itself it is not put down to the leak.
  return PostMortem{.kill = {.target = before.sample.identity, .time = ending.time},
                    .memory = before.sample.memory,
                    .verdicts = before.verdicts,
                    .profile = before.profile,
                    .oom_killed = false,
                    .ending = ending,
                    .ran_out = met_bound || (failed && !ending.was_by(SIGKILL)),
                    .piles = piles_under_suspicion(before),
                    .findings = before.findings};
}

}  // namespace memscout::analysis
