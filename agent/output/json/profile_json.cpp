#include <vector>

#include "agent/output/json/model_json.h"

namespace memscout::output {

void describe(Fields& fields, Frame& frame) {
  fields("offset", frame.offset);
  fields.unless_empty("function", frame.function);
  fields.unless_empty("file", frame.file);
  fields.unless_empty("line", frame.line);
  fields.unless_empty("module", frame.module);
  fields.unless_empty("build_id", frame.build_id);
  fields.unless_empty("generated", frame.generated);
}

void describe(Fields& fields, HeldStack& stack) {
  fields("process", stack.process);
  fields("held", stack.held);
  fields("objects", stack.objects);
  fields.unless_empty("levels_bytes", stack.levels);
  fields("blamed_frame", stack.blamed);
  fields("frames", stack.frames);
  if (!fields.reading()) fields.derived("blamed", stack.frames[stack.blamed].label());
}

void describe(Fields& fields, EvidenceKind& kind) {
  fields("kind", kind.name);
  fields.derived("unit", kind.counts_bytes() ? "bytes" : "count");
  if (fields.reading() && !fields.has("title")) {  // the first release did not describe its kinds
    std::string unit;
    fields("unit", unit);
    const auto counts = unit == "count" ? kind.name.substr(0, kind.name.size() - 1) : "";
    kind = {kind.name, counts, kind.name, "the growth goes back to", "its evidence of the kind " + kind.name};
    return;
  }
  fields.unless_empty("counts", kind.counts);
  fields("title", kind.title);
  fields("clause", kind.clause);
  fields("basis", kind.basis);
  fields("has_code", kind.has_code);
}

void describe(Fields& fields, StackSet& set) {
  describe(fields, set.kind);
  fields.unless_empty("doubt", set.doubt);
  fields("duration_seconds", set.duration);
  fields("held", set.held);
  fields("lost_samples", set.lost_samples);
  fields("stacks", set.stacks);
  if (fields.reading())
    std::erase_if(set.stacks, [](const auto& stack) { return stack.blamed >= stack.frames.size(); });
}

void describe(Fields& fields, MappingGrowth& mapping) {
  fields("kind", mapping.kind);
  fields("growth_bytes", mapping.growth);
  fields.unless_empty("path", mapping.path);
}

void describe(Fields& fields, ProcessGrowth& process) {
  fields("pid", process.pid);
  fields("command", process.command);
  fields("growth_bytes", process.growth_bytes);
  fields("growth_threads", process.growth_threads);
  fields("mappings", process.mappings);
}

void describe(Fields& fields, MappedFile& file) {
  fields("path", file.path);
  fields("pid", file.pid);
  fields("bytes_by_numa_node", file.nodes);
}

void describe(Fields& fields, ThreadGroup& group) {
  fields("process", group.process);
  fields("name", group.name);
  fields("threads", group.threads);
  fields.unless_empty("created_by", group.created_by);
  fields("idle_seconds", group.idle);
}

void describe(Fields& fields, TypeSize& type) {
  fields("name", type.name);
  fields("objects", type.objects);
  fields("bytes", type.bytes);
}

void describe(Fields& fields, Collection& collection) {
  fields("root", collection.root);
  fields("path", collection.path);
  fields("type", collection.type);
  fields("entries", collection.entries);
  fields("gained", collection.gained);
  fields.unless_empty("gained_bytes", collection.gained_bytes);
  fields.unless_empty("entry", collection.entry);
  fields.unless_empty("added_by", collection.added_by);
  fields("holds_growth", collection.holds_growth);
}

void describe(Fields& fields, HeapSummary& heap) {
  fields("pid", heap.pid);
  fields("process", heap.process);
  fields("name", heap.name);
  fields("managed", heap.managed);
  fields("censuses", heap.censuses);
  fields("duration_seconds", heap.duration);
  fields("used_bytes", heap.used_bytes);
  fields("live_bytes", heap.live_bytes);
  fields("kept_free_bytes", heap.kept_free_bytes);
  fields("limit_bytes", heap.limit_bytes);
  fields("used_growth_bytes", heap.used_growth);
  fields("garbage_growth_bytes", heap.garbage_growth);
  fields("lost_growth_bytes", heap.lost_growth);
  fields("kept_free_growth_bytes", heap.kept_free_growth);
  fields("largest_types", heap.largest_types);
  fields("holders", heap.holders);
}

void describe(Fields& fields, Profile& profile) {
  fields("target", profile.target);
  fields("started", profile.started);
  fields("duration_seconds", profile.duration);
  fields.unless_empty("has_ended", profile.has_ended);
  fields("lost_samples", profile.lost_samples);
  fields("notes", profile.notes);
  fields("evidence", profile.evidence);
  fields("processes", profile.processes);
  fields("thread_groups", profile.thread_groups);
  fields("heaps", profile.heaps);
  fields.unless_empty("faulting_code", profile.busy_code.faulting);
  fields.unless_empty("starting_code", profile.busy_code.starting);
  fields.unless_empty("mapped_files", profile.mapped_files);
  fields.unless_empty("next_step", profile.next_step);
  if (fields.reading()) std::erase_if(profile.evidence, [](const auto& set) { return set.stacks.empty(); });
}

}  // namespace memscout::output
