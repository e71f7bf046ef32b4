#include "agent/output/json/model_json.h"

namespace memscout::output {

void describe(Fields& fields, Growth& growth) {
  fields("per_second", growth.per_second);
  fields("low_per_second", growth.low_per_second);
  fields("high_per_second", growth.high_per_second);
  fields("observed_seconds", growth.observed);
  fields.unless_empty("paused", growth.paused);
}

void describe(Fields& fields, Steps& steps) {
  fields("period_seconds", steps.period);
  fields("size", steps.size);
}

void describe(Fields& fields, Exhaustion& exhaustion) {
  fields("bound", exhaustion.bound);
  fields("seconds", exhaustion.left);
}

void describe(Fields& fields, HeapLevel& heap) {
  fields("runtime", heap.runtime);
  fields("pool", heap.pool);
  fields("level_bytes", heap.level);
  fields("limit_bytes", heap.limit);
  fields("may_be_garbage", heap.may_be_garbage);
  fields.unless_empty("limit_flag", heap.limit_flag);
}

void describe(Fields& fields, Filling& filling) {
  fields("part", filling.part);
  fields.unless_empty("setting", filling.setting);
  fields("per_second", filling.per_second);
  fields("ceiling_bytes", filling.ceiling);
}

void describe(Fields& fields, GrowingProcess& process) {
  fields("command", process.command);
  fields("pid", process.pid);
  fields("count", process.count);
}

void describe(Fields& fields, TmpfsUse& tmpfs) {
  fields("path", tmpfs.path);
  fields("used_bytes", tmpfs.used);
  fields("size_bytes", tmpfs.size);
}

void describe(Fields& fields, Cause& cause) {
  fields("resource", cause.resource);
  fields("kind", cause.kind);
  fields("name", cause.name);
  fields("since", cause.since);
}

void describe(Fields& fields, Verdict& verdict) {
  fields("state", verdict.state);
  fields("shape", verdict.shape);
  fields("since", verdict.since);
  fields("restarts", verdict.restarts);
  fields("heap", verdict.heap);
  fields("growth", verdict.growth);
  fields("steps", verdict.steps);
  fields("exhaustion", verdict.exhaustion);
  fields("growing_type", verdict.growing_type);
  fields("earlier_leak_per_second", verdict.earlier_leak_per_second);
  fields("plateau_rise", verdict.plateau_rise);
  fields.unless_empty("recent_kills", verdict.recent_kills);
  fields.unless_empty("burst_kills", verdict.burst_kills);
  fields("drift_per_second", verdict.drift_per_second);
  fields("explained_by", verdict.explained_by);
  fields("expected_size", verdict.expected_size);
  fields("growing_part", verdict.growing_part);
  fields("doubt", verdict.doubt);
  fields("filling", verdict.filling);
  fields("process", verdict.process);
  fields("tmpfs", verdict.tmpfs);
}

/// A list of three, since a chart has hundreds.
void describe(Fields& fields, ChartPoint& point) {
  fields.element(0).take(point.time);
  fields.element(1).take(point.floor);
  fields.element(2).take(point.peak);
}

}  // namespace memscout::output
