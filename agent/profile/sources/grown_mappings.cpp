#include "agent/profile/sources/grown_mappings.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/profile/sources/tmpfs_files.h"

namespace memscout::profile {

MappingBytes sampled_mappings(WatchedProcess& watched, const Youth& youth) {
  std::map<MappingBytes::key_type, AgedAmount> amounts;
  for (const auto stream : {STREAM_PAGES, STREAM_REGIONS}) {
    for (const auto& [subject, sample] : watched.state<HeldSamples>().samples(stream)) {
      if (!sample.trace.empty()) amounts[{sample.mapping, sample.path}] += youth.weigh(sample);
    }
  }
  MappingBytes held;
  for (const auto& [mapping, amount] : amounts) held[mapping] = amount.still_held(youth.share);
  return held;
}

std::vector<MappingGrowth> mappings_that_grew(WatchedProcess& watched, MappingBytes grown) {
  constexpr std::size_t kMostMappings = 8;
  for (const auto& [path, bytes] : watched.state<TmpfsFiles>().growth(watched.process())) {
    grown[{MappingKind::shared_memory, path}] = bytes;
  }
  if (const auto use = watched.problem() ? watched.use() : std::nullopt) {
    grown[{MappingKind::shared_memory, ""}] = minus_or_zero(use->shared_bytes, watched.first_use().shared_bytes);
  }
  std::vector<MappingGrowth> mappings;
  for (const auto& [mapping, bytes] : grown) {
    if (bytes > 0) mappings.push_back({mapping.first, printable(mapping.second), bytes});
  }
  std::ranges::stable_sort(mappings, std::greater{}, &MappingGrowth::growth);
  mappings.resize(std::min(mappings.size(), kMostMappings));
  return mappings;
}

}  // namespace memscout::profile
