#include "agent/analysis/holdings/node_judge.h"

#include "agent/history/codec.h"

namespace memscout::analysis {
namespace {

/// The most that one more target brings with it: the mounts of its image, volumes and network namespace, and the
/// kernel's tables for its cgroups, file systems and network devices.
double brought_by_a_target(Resource resource) {
  constexpr double kMounts = 20;
  constexpr double kKernelBytes = 4 * kMiB;
  if (resource == Resource::mounts) return kMounts;
  return resource == Resource::kernel_memory ? kKernelBytes : 0;
}

}  // namespace

NodeReport NodeJudge::judge(const Moment& now, const NodeUse& use) {
  if (last_pass_ >= now.time) *this = NodeJudge(settings_);  // a history in the future would hold back every sample
  last_pass_ = now.time;
  if (has_rebooted(use)) {
    boot_ = use.boot;
    for (auto& [resource, tracker] : trackers_) tracker.restart(now.time, thresholds_for(resource, settings_));
  }
  targets_.add(now.time, static_cast<double>(use.targets));
  for (const auto& [resource, amount] : use.held) {
    const auto room = use.rooms.find(resource);
    trackers_[resource].observe({.time = now.time,
                                 .value = static_cast<double>(amount),
                                 .room = room == use.rooms.end() ? std::nullopt : std::optional(room->second)},
                                thresholds_for(resource, settings_));
    held_[resource] = amount;
  }

  NodeReport report{.charges_known = use.charges_known};
  for (const auto& [resource, why] : use.unreadable) {
    report.blind_spots.push_back({.what = fmt::format("its {}", resource->many), .why = why});
    held_.erase(resource);
  }
  report.held = held_;
  for (const auto& [resource, amount] : held_) {
    auto& tracker = trackers_[resource];
    if (!use.held.contains(resource)) tracker.publish(now.time, thresholds_for(resource, settings_));
    auto verdict = tracker.verdict();
    if (verdict.growth && came_with_targets(resource, *verdict.growth, now.time)) {
      verdict = {.state = State::stable, .shape = Shape::warm_up, .since = verdict.since};
    }
    report.verdicts[resource] = now.real(verdict);
    report.charts[resource] = tracker.history().chart(now);
  }
  return report;
}

/// A node that is being filled with pods gains mounts and kernel memory for hours, and that is no leak.
bool NodeJudge::came_with_targets(Resource resource, const Growth& growth, Time now) const {
  constexpr double kEdgeShare = 0.125;  // of the window: the stretch at each end in which targets are counted
  const Time begin = now - growth.observed;
  const auto edge = growth.observed * kEdgeShare;
  const auto then = history::merged(targets_.between(begin, begin + edge));
  const auto lately = history::merged(targets_.between(now - edge));
  if (!then || !lately) return false;
  return growth.per_second * growth.observed.count() < brought_by_a_target(resource) * (lately->floor - then->floor);
}

std::string NodeJudge::serialise() const { return history::encode(*this); }

Result<void> NodeJudge::restore(std::string_view bytes) {
  NodeJudge restored(settings_);
  if (!history::decode(bytes, restored)) return fail("its history of the node is damaged");
  *this = std::move(restored);
  return {};
}

}  // namespace memscout::analysis
