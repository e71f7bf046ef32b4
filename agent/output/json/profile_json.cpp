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
}

void describe(Fields& fields, HeldStack& stack) {
  fields("process", stack.process);
  fields("held", stack.held);
  fields("blamed_frame", stack.blamed);
  fields("frames", stack.frames);
  if (!fields.reading()) fields.derived("blamed", stack.frames[stack.blamed].label());
}

void describe(Fields& fields, StackSet& set) {
  fields("kind", set.kind);
  fields.derived("unit", counts_bytes(set.kind) ? "bytes" : "count");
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

void describe(Fields& fields, ThreadGroup& group) {
  fields("process", group.process);
  fields("name", group.name);
  fields("threads", group.threads);
  fields.unless_empty("created_by", group.created_by);
  fields("idle_seconds", group.idle);
}

void describe(Fields& fields, Profile& profile) {
  fields("target", profile.target);
  fields("started", profile.started);
  fields("duration_seconds", profile.duration);
  fields("lost_samples", profile.lost_samples);
  fields("notes", profile.notes);
  fields("evidence", profile.evidence);
  fields("processes", profile.processes);
  fields("thread_groups", profile.thread_groups);
  if (fields.reading()) std::erase_if(profile.evidence, [](const auto& set) { return set.stacks.empty(); });
}

}  // namespace memscout::output
