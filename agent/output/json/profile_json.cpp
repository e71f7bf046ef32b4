#include "agent/output/json/profile_json.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "agent/base/text.h"
#include "agent/output/profile_output.h"

namespace memscout::output {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 5> kEvidenceNames{"go_heap", "allocations", "faults", "threads", "goroutines"};
constexpr std::array<std::string_view, 5> kMappingNames{"heap", "anonymous", "thread_stacks", "shared_memory",
                                                        "file_copy"};

/// Nothing for a kind that only a newer agent knows.
template <typename Kind, std::size_t kCount>
std::optional<Kind> profile_kind(const std::array<std::string_view, kCount>& names, const nlohmann::json& json) {
  const auto found = std::ranges::find(names, json.at("kind").get<std::string>());
  return found == names.end() ? std::nullopt : std::optional(static_cast<Kind>(found - names.begin()));
}

std::string profile_name(const nlohmann::json& json, const char* key) { return printable(json.value(key, "")); }

nlohmann::json held_stack_json(const HeldStack& stack) {
  auto frames = nlohmann::json::array();
  for (const auto& frame : stack.frames) {
    nlohmann::json entry{{"offset", frame.offset}};
    if (!frame.function.empty()) entry["function"] = frame.function;
    if (!frame.file.empty()) entry["file"] = frame.file;
    if (frame.line > 0) entry["line"] = frame.line;
    if (!frame.module.empty()) entry["module"] = frame.module;
    if (!frame.build_id.empty()) entry["build_id"] = frame.build_id;
    frames.push_back(std::move(entry));
  }
  return {{"process", stack.process},
          {"held", stack.held},
          {"blamed", stack.frames[stack.blamed].label()},
          {"blamed_frame", stack.blamed},
          {"frames", std::move(frames)}};
}

std::vector<HeldStack> held_stacks_from(const nlohmann::json& list) {
  std::vector<HeldStack> stacks;
  for (const auto& json : list) {
    HeldStack stack{
        .process = profile_name(json, "process"), .blamed = json.at("blamed_frame"), .held = json.at("held")};
    for (const auto& frame : json.at("frames")) {
      stack.frames.push_back({profile_name(frame, "function"), profile_name(frame, "file"), frame.value("line", 0),
                              profile_name(frame, "module"), profile_name(frame, "build_id"), frame.at("offset")});
    }
    if (stack.blamed < stack.frames.size()) stacks.push_back(std::move(stack));
  }
  return stacks;
}

nlohmann::json process_growth_json(const ProcessGrowth& process) {
  auto mappings = nlohmann::json::array();
  for (const auto& mapping : process.mappings) {
    mappings.push_back({{"kind", mapping_name(mapping.kind)}, {"growth_bytes", mapping.growth}});
    if (!mapping.path.empty()) mappings.back()["path"] = mapping.path;
  }
  return {{"pid", process.pid},
          {"command", process.command},
          {"growth_bytes", process.growth_bytes},
          {"growth_threads", process.growth_threads},
          {"mappings", std::move(mappings)}};
}

ProcessGrowth process_growth_from(const nlohmann::json& json) {
  ProcessGrowth process{json.at("pid"), profile_name(json, "command"), json.at("growth_bytes"),
                        json.at("growth_threads")};
  for (const auto& mapping : json.at("mappings")) {
    if (const auto kind = profile_kind<MappingKind>(kMappingNames, mapping)) {
      process.mappings.push_back({*kind, profile_name(mapping, "path"), mapping.at("growth_bytes")});
    }
  }
  return process;
}

}  // namespace

std::string_view evidence_name(Evidence kind) { return kEvidenceNames.at(static_cast<std::size_t>(kind)); }
std::string_view mapping_name(MappingKind kind) { return kMappingNames.at(static_cast<std::size_t>(kind)); }

nlohmann::json profile_json(const Profile& profile) {
  nlohmann::json json{{"target", profile.target},
                      {"started", profile.started.time_since_epoch().count()},
                      {"duration_seconds", profile.duration.count()},
                      {"lost_samples", profile.lost_samples},
                      {"notes", profile.notes}};
  for (const auto* list : {"evidence", "processes", "thread_groups"}) json[list] = nlohmann::json::array();
  for (const auto& set : profile.evidence) {
    auto stacks = nlohmann::json::array();
    for (const auto& stack : set.stacks) stacks.push_back(held_stack_json(stack));
    json["evidence"].push_back({{"kind", evidence_name(set.kind)},
                                {"unit", counts_bytes(set.kind) ? "bytes" : "count"},
                                {"duration_seconds", set.duration.count()},
                                {"held", set.held},
                                {"lost_samples", set.lost_samples},
                                {"stacks", std::move(stacks)}});
  }
  for (const auto& process : profile.processes) json["processes"].push_back(process_growth_json(process));
  for (const auto& group : profile.thread_groups) {
    nlohmann::json entry{{"process", group.process}, {"name", group.name}, {"threads", group.threads}};
    if (!group.created_by.empty()) entry["created_by"] = group.created_by;
    if (group.idle) entry["idle_seconds"] = group.idle->count();
    json["thread_groups"].push_back(std::move(entry));
  }
  return json;
}

Profile profile_from_json(const nlohmann::json& json) {
  Profile profile{.target = profile_name(json, "target"),
                  .started = WallTime(Seconds(json.at("started").get<double>())),
                  .duration = Seconds(json.at("duration_seconds").get<double>()),
                  .lost_samples = json.at("lost_samples")};
  for (const auto& set : json.at("evidence")) {
    const auto kind = profile_kind<Evidence>(kEvidenceNames, set);
    auto stacks = held_stacks_from(set.at("stacks"));
    if (!kind || stacks.empty()) continue;
    profile.evidence.push_back({*kind, Seconds(set.at("duration_seconds").get<double>()), std::move(stacks),
                                set.at("held"), set.at("lost_samples")});
  }
  for (const auto& process : json.at("processes")) profile.processes.push_back(process_growth_from(process));
  for (const auto& entry : json.at("thread_groups")) {
    ThreadGroup group{profile_name(entry, "process"), profile_name(entry, "name"), profile_name(entry, "created_by"),
                      entry.at("threads")};
    if (entry.contains("idle_seconds")) group.idle = Seconds(entry["idle_seconds"].get<double>());
    profile.thread_groups.push_back(std::move(group));
  }
  for (const auto& note : json.at("notes")) profile.notes.push_back(printable(note.get<std::string>()));
  return profile;
}

}  // namespace memscout::output
