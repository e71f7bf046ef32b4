#include "agent/profile/sources/survivors/call_sites.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace memscout::profile::survivors {
namespace {

constexpr std::size_t kMostThreadsOfASite = 16;

}  // namespace

void CallSites::note_call(Address site, int thread, Bytes bytes) {
  constexpr std::size_t kMostSites = 1024;
  constexpr std::size_t kMostSizes = 16;
  if (sites_.size() == kMostSites && !sites_.contains(site)) return;
  auto& known = sites_[site];
  if (known.sizes.size() < kMostSizes) known.sizes.insert(bytes);
  if (known.threads.size() < kMostThreadsOfASite) known.threads.insert(thread);
}

void CallSites::note_trial(Address site, std::uint32_t hits) {
  auto& known = sites_[site];
  known.trial_hits += hits;
  known.most_hits = std::max(known.most_hits, hits);
}

std::uint32_t CallSites::most_hits(Address site) const {
  const auto known = sites_.find(site);
  return known == sites_.end() ? 0 : known->second.most_hits;
}

void CallSites::aim(const std::set<std::string>& growing, const std::vector<Survivor>& survivors,
                    const AllocatorView& allocator) {
  for (auto& [address, site] : sites_) {
    site.promising = std::ranges::any_of(
        site.sizes, [&](Bytes bytes) { return growing.contains(allocator.type_for_request(bytes)); });
  }
  for (const auto& survivor : survivors) {
    if (growing.contains(survivor.type)) sites_[survivor.origin->site].promising = true;
  }
}

std::vector<Address> CallSites::choose(int thread, std::size_t count, std::minstd_rand& random) const {
  constexpr std::uint64_t kHitsToKnowASite = 200;
  constexpr double kFavour = 8;
  // Each draws a waiting time that is the shorter the more it weighs, and the first ones win.
  std::vector<std::pair<double, Address>> draws;
  for (const auto& [address, site] : sites_) {
    double weight = 1;
    if (site.promising) weight *= kFavour;
    if (site.trial_hits < kHitsToKnowASite) weight *= 2;
    if (site.threads.contains(thread) || site.threads.size() == kMostThreadsOfASite) weight *= kFavour;
    draws.emplace_back(std::exponential_distribution(weight)(random), address);
  }
  std::ranges::sort(draws);
  std::vector<Address> chosen;
  for (std::size_t rank = 0; rank < std::min(count, draws.size()); ++rank) chosen.push_back(draws[rank].second);
  return chosen;
}

Exposure CallSites::exposure(Address site, int thread) {
  constexpr std::size_t kMostKept = 8192;  // more than the ledger can refer to
  if (exposures_.size() >= kMostKept)
    std::erase_if(exposures_, [](const auto& entry) { return entry.second.use_count() == 1; });
  auto& exposure = exposures_[{site, thread}];
  if (!exposure) exposure = std::make_shared<Seconds>();
  return exposure;
}

}  // namespace memscout::profile::survivors
