#include <cstddef>
#include <variant>

#include "agent/output/json/model_json.h"
#include "agent/output/words/finding_words.h"

namespace memscout::output {
namespace {

/// Makes `figures` hold its alternative of that index.
template <std::size_t kIndex = 0, typename Figures>
void choose_figures(Figures& figures, std::size_t index) {
  if constexpr (kIndex < std::variant_size_v<Figures>) {
    if (index == kIndex) figures.template emplace<kIndex>();
    choose_figures<kIndex + 1>(figures, index);
  }
}

}  // namespace

void describe(Fields& fields, Throttled& throttled) {
  fields("high_bytes", throttled.high);
  fields("stall_ratio", throttled.stall_ratio);
  fields("events_per_second", throttled.events_per_second);
}

void describe(Fields& fields, Thrashing& thrashing) {
  fields("limit_bytes", thrashing.limit);
  fields("stall_ratio", thrashing.stall_ratio);
  fields("refault_bytes_per_second", thrashing.refault_bytes_per_second);
}

void describe(Fields& fields, NoHeadroom& tight) {
  fields("peak_bytes", tight.peak);
  fields("limit_bytes", tight.limit);
  fields("suggested_limit_bytes", tight.suggested_limit);
  fields("heap_maximum_bytes", tight.heap_maximum);
  fields.unless_empty("heap_flag", tight.heap_flag);
  fields("filling", tight.filling);
  fields("seconds_left", tight.time_left);
}

void describe(Fields& fields, HeapFull& full) {
  fields("runtime", full.runtime);
  fields("alive_bytes", full.alive);
  fields("maximum_bytes", full.maximum);
  fields.unless_empty("limit_flag", full.limit_flag);
}

void describe(Fields& fields, Spikes& spikes) {
  fields("kills", spikes.kills);
  fields("floor_bytes", spikes.floor);
  fields("limit_bytes", spikes.limit);
}

void describe(Fields& fields, Fragmentation& fragmentation) {
  fields("allocator", fragmentation.allocator);
  fields("used_bytes", fragmentation.used);
  fields("free_bytes", fragmentation.free);
  fields("setting", fragmentation.setting);
}

void describe(Fields& fields, HugePageBloat& bloat) {
  fields("bloat_bytes", bloat.bloat);
  fields("huge_page_bytes", bloat.huge_pages);
}

void describe(Fields& fields, SharedLimit& shared) {
  fields("setting", shared.setting);
  fields("user", shared.user);
  fields("used", shared.used);
  fields("limit", shared.limit);
  fields("own", shared.own);
  fields("largest_holder", shared.largest_holder);
  fields("largest_part", shared.largest_part);
}

void describe(Fields& fields, FaultStorm& storm) {
  fields("faults_per_second", storm.faults_per_second);
  fields("cost_ratio", storm.cost_ratio);
  fields("setting", storm.setting);
  fields.unless_empty("code", storm.code);
}

void describe(Fields& fields, ThreadChurn& churn) {
  fields("starts_per_second", churn.starts_per_second);
  fields("of_processes", churn.of_processes);
  fields("cost_ratio", churn.cost_ratio);
  fields.unless_empty("code", churn.code);
}

void describe(Fields& fields, OversizedPool& pool) {
  fields("busy_threads", pool.busy_threads);
  fields("quota_cpus", pool.quota_cpus);
  fields("throttled_ratio", pool.throttled_ratio);
  fields("cost_ratio", pool.cost_ratio);
  fields.unless_empty("thread_name", pool.thread_name);
  fields("setting", pool.setting);
}

void describe(Fields& fields, CompactionStalls& stalls) {
  fields("stall_ratio", stalls.stall_ratio);
  fields("cost_ratio", stalls.cost_ratio);
}

void describe(Fields& fields, Finding& finding) {
  fields.member("reason").take_as(finding.reason(), [&](FindingReason reason) {
    choose_figures(finding.figures, static_cast<std::size_t>(reason));
  });
  fields("since", finding.since);
  std::visit([&](auto& figures) { describe(fields, figures); }, finding.figures);
  const auto words = finding_words("It", finding);
  fields.derived("verdict", words.verdict.text());
  fields.derived("remedy", words.remedy.text());
}

}  // namespace memscout::output
