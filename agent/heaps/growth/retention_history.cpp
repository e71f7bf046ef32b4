#include "agent/heaps/growth/retention_history.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace memscout::heaps {
namespace {

using runtimes::backward::Probes;

/// With so many, growth of 2% is enough to pass the test. The sample begins afresh when it has become much larger.
constexpr Bytes kSeedsWanted = 768;
constexpr std::size_t kMostSeedsKept = 6000;
/// Each probe may read a page.
constexpr Bytes kMostProbes = 50'000;
/// In standard deviations. Chance passes it once in four thousand tries.
constexpr double kLeastSignificance = 3.5;
constexpr double kLeastShareOfGain = 0.5;

struct Turnover {
  double gained = 0, lost = 0;

  Turnover(const Probes& before, const Probes& now) {
    Probes kept;
    std::ranges::set_intersection(before, now, std::back_inserter(kept));
    gained = static_cast<double>(now.size() - kept.size());
    lost = static_cast<double>(before.size() - kept.size());
  }
  [[nodiscard]] double net() const { return gained - lost; }
  [[nodiscard]] bool is_growth() const { return net() > kLeastSignificance * std::sqrt(gained + lost); }
};

}  // namespace

std::optional<runtimes::backward::SeedSample> RetentionHistory::plan_search(const HeapFindings& found) {
  constexpr Bytes kLeastPart = 10;  // of the leading type's growth
  if (found.growing.empty() || found.growing.front().levels.empty()) return std::nullopt;
  // A search is dear, so it is repeated ever more rarely once it has an answer, or has had its chances.
  constexpr unsigned kEagerTries = 4;
  if ((answer_ || problem_ || tries_ >= kEagerTries) && !back_off_.is_due()) return std::nullopt;
  const auto& leader = found.growing.front();
  std::set<std::string> types;
  Bytes bytes = 0, growth = 0, sampled_growth = 0;
  for (const auto& type : found.growing) {
    if (type.bytes < leader.bytes / kLeastPart || type.levels.empty()) continue;
    types.insert(type.name);
    bytes += type.levels.back();
    growth += type.bytes;
    if (sample_.types.contains(type.name)) sampled_growth += type.bytes;
  }
  // The smaller types of a leak take more censuses to show, and a holder is blamed only for those that were sampled.
  constexpr double kLeastShareSampled = 0.75;
  const bool has_leader = sample_.types.contains(leader.name);
  if (has_leader && static_cast<double>(sampled_growth) >= kLeastShareSampled * static_cast<double>(growth) &&
      (searches_.empty() || searches_.back().all.size() <= kMostSeedsKept))
    return sample_;
  if (!has_leader) answer_.reset();
  searches_.clear();
  sample_.types = std::move(types);
  sample_.stride = std::max({bytes / kSeedsWanted, found.summary.used_bytes.value_or(0) / kMostProbes, kKiB});
  return sample_;
}

void RetentionHistory::add(Result<runtimes::backward::Retention> retention) {
  constexpr std::size_t kMostKept = 4;
  problem_ = retention ? std::nullopt : std::optional(retention.error());
  if (retention) {
    if (searches_.size() == kMostKept) searches_.erase(searches_.begin() + 1);
    searches_.push_back(std::move(*retention));
    if (auto answer = find_answer()) answer_ = std::move(answer);
  }
  ++tries_;
}

std::optional<RetentionHistory::Answer> RetentionHistory::find_answer() const {
  const auto& now = searches_.back();
  std::optional<Answer> best;
  for (const auto& before : std::span(searches_).first(searches_.size() - 1)) {
    const double all = Turnover(before.all, now.all).net();
    const auto consider = [&](const std::string& path, const Probes& earlier, const auto& retainer) {
      const Turnover turnover(earlier, retainer.probes);
      // A holder that takes over blocks which were there before has gained more than the heap.
      const double share = std::min(turnover.net(), all) / std::max(turnover.net(), all);
      if (!earlier.empty() && turnover.is_growth() && share >= (best ? best->share : kLeastShareOfGain))
        best = {path, retainer, sample_.types, std::min(turnover.net() / all, 1.0)};
    };
    consider({}, before.lost, runtimes::backward::Retainer{.probes = now.lost});
    for (const auto& [path, retainer] : now.retainers) {
      if (before.retainers.contains(path)) consider(path, before.retainers.at(path).probes, retainer);
    }
    if (best) break;
  }
  return best;
}

void RetentionHistory::explain(std::optional<double> expected_per_second, HeapFindings& found) const {
  if (problem_ && !answer_)
    found.notes.push_back(fmt::format("What holds the growth is not known, because {}.", problem_->message));
  if (!answer_) return;
  double bytes = 0, objects = 0;
  for (const auto& type : found.growing) {
    if (!answer_->types.contains(type.name)) continue;
    bytes += answer_->share * static_cast<double>(type.bytes);
    objects += answer_->share * static_cast<double>(type.objects);
  }
  if (bytes == 0 || bytes < kLeastShareHeld * expected_per_second.value_or(0) * found.summary.duration.count()) return;
  if (answer_->path.empty()) {
    found.summary.lost_growth = static_cast<Bytes>(bytes);
    return;
  }
  const auto& retainer = answer_->retainer;
  found.summary.holders.push_back({.root = retainer.root,
                                   .path = name_from_heap(answer_->path),
                                   .type = retainer.type,
                                   .entries = static_cast<std::uint64_t>(std::max(retainer.blocks, objects)),
                                   .gained = static_cast<std::uint64_t>(objects),
                                   .holds_growth = true,
                                   .gained_bytes = static_cast<Bytes>(bytes)});
}

}  // namespace memscout::heaps
