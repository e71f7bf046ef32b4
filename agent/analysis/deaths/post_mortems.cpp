#include "agent/analysis/deaths/post_mortems.h"

#include <csignal>
#include <utility>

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

}  // namespace

PostMortem post_mortem_of(OomKill kill, const Report& before) {
  PostMortem post_mortem{.kill = std::move(kill)};
  const auto& killed = post_mortem.kill.target;
  for (const auto& target : before.targets) {
    if (target.sample.identity.name != killed.name) continue;
    post_mortem.verdicts = target.verdicts;
    post_mortem.piles = piles_under_suspicion(target);
    post_mortem.profile = target.profile || !target.post_mortem ? target.profile : target.post_mortem->profile;
    if (target.sample.identity.id == killed.id) post_mortem.memory = target.sample.memory;
  }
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
                    .piles = piles_under_suspicion(before)};
}

}  // namespace memscout::analysis
