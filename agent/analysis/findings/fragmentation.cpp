#include "agent/analysis/findings/fragmentation.h"

namespace memscout::analysis {
namespace {

constexpr Bytes kLeastKeptFree = 16 * kMiB;  // less is not worth a setting
constexpr Bytes kLeastKeptFreeGrowth = 2 * kMiB;
constexpr double kMuchKeptFree = 0.4;  // of what it holds; a healthy heap keeps a tenth or two
/// A profile outlives its target's suspicion, and says nothing of a target that has since let the memory go.
constexpr double kLeastStillHeld = 0.8;

}  // namespace

std::optional<FindingFigures> FragmentationRule::look(const TargetReport& target, const Pass& /*now*/) {
  if (!target.profile || target.gone || !target.sample.memory) return std::nullopt;
  Fragmentation kept;
  Bytes most_free = 0;
  Bytes free_growth = 0;
  Bytes used_growth = 0;
  for (const auto& heap : target.profile->heaps) {
    used_growth += heap.used_growth.value_or(0);
    if (heap.managed || !heap.used_bytes || !heap.kept_free_bytes) continue;
    if (*heap.kept_free_bytes >= most_free) {
      most_free = *heap.kept_free_bytes;
      kept.allocator = heap.name;
      kept.setting = heap.trim_setting;
    }
    kept.used += *heap.used_bytes;
    kept.free += *heap.kept_free_bytes;
    free_growth += heap.kept_free_growth.value_or(0);
  }
  const auto held = static_cast<double>(target.sample.memory->held());
  if (kept.free < kLeastKeptFree || held < kLeastStillHeld * static_cast<double>(kept.used + kept.free))
    return std::nullopt;
  const bool is_the_growth = free_growth >= kLeastKeptFreeGrowth && free_growth > used_growth;
  if (!is_the_growth && static_cast<double>(kept.free) < kMuchKeptFree * held) return std::nullopt;
  return kept;
}

}  // namespace memscout::analysis
