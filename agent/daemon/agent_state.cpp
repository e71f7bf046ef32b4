#include "agent/daemon/agent_state.h"

#include "agent/history/codec.h"
#include "agent/output/json/json_fields.h"
#include "agent/output/json/report_json.h"

namespace memscout::daemon {
namespace {

using nlohmann::json;
using output::optional_field;

/// As stored. Each post-mortem is the JSON that the API gives for it, so the two cannot drift apart.
struct AgentSection {
  Time time{};
  WallTime wall{};
  std::vector<std::string> post_mortems;

  static void fields(auto& codec, auto& self) {
    codec(1, self.time);
    codec(2, self.wall);
    codec(3, self.post_mortems);
  }
};

template <typename Enum>
std::optional<Enum> enumerator_named(const json& object, const char* key, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name_of(static_cast<Enum>(value)) == object.value(key, "")) return static_cast<Enum>(value);
  }
  return std::nullopt;
}

Seconds seconds_at(const json& object, const char* key) { return Seconds(object.at(key).get<double>()); }

Verdict stored_verdict(const json& fields) {
  Verdict verdict{.state = enumerator_named(fields, "state", State::leaking).value_or(State::learning),
                  .shape = enumerator_named(fields, "shape", Shape::fixed).value_or(Shape::unknown),
                  .since = WallTime(seconds_at(fields, "since")),
                  .growing_type = enumerator_named(fields, "growing_type", MemoryType::swap),
                  .earlier_leak_per_second = optional_field<double>(fields, "earlier_leak_per_second"),
                  .plateau_rise = optional_field<double>(fields, "plateau_rise"),
                  .restarts = fields.at("restarts"),
                  .recent_kills = fields.value("recent_kills", 0U)};
  if (const auto growth = optional_field<json>(fields, "growth")) {
    verdict.growth = {growth->at("per_second"), growth->at("low_per_second"), growth->at("high_per_second"),
                      seconds_at(*growth, "observed_seconds")};
  }
  if (const auto steps = optional_field<json>(fields, "steps"))
    verdict.steps = {seconds_at(*steps, "period_seconds"), steps->at("size")};
  if (const auto end = optional_field<json>(fields, "exhaustion")) {
    verdict.exhaustion = {enumerator_named(*end, "bound", Bound::pids).value_or(Bound::node),
                          seconds_at(*end, "seconds")};
  }
  return verdict;
}

PostMortem stored_post_mortem(const json& fields) {
  PostMortem result{.kill = {.target = {.name = fields.at("target"),
                                        .kind = fields.at("kind"),
                                        .workload = fields.at("workload"),
                                        .cgroup = fields.at("cgroup")},
                             .time = WallTime(seconds_at(fields, "time")),
                             .bound = enumerator_named(fields, "bound", Bound::pids),
                             .limit = optional_field<Bytes>(fields, "limit_bytes"),
                             .numa_nodes = fields.value("numa_nodes", std::vector<int>{}),
                             .caused_by = fields.value("caused_by", "")},
                    .kills = fields.at("kills")};
  if (fields.contains("pod"))
    result.kill.target.pod = {fields.at("namespace"), fields.at("pod"), fields.at("container")};
  if (const auto victim = optional_field<json>(fields, "victim")) {
    result.kill.victim = {victim->at("pid"), victim->at("command"), victim->at("anon_bytes"), victim->at("shmem_bytes"),
                          victim->at("file_bytes")};
  }
  if (const auto memory = optional_field<json>(fields, "memory")) {
    result.memory = {.anon = memory->at("anon_bytes"),
                     .shmem = memory->at("shmem_bytes"),
                     .kernel = optional_field<Bytes>(*memory, "kernel_bytes"),
                     .swap = optional_field<Bytes>(*memory, "swap_bytes"),
                     .cache = memory->at("cache_bytes")};
  }
  if (fields.contains("verdict")) result.verdicts[Resource::memory] = stored_verdict(fields.at("verdict"));
  return result;
}

}  // namespace

std::string encode_agent_state(const AgentState& state) {
  AgentSection section{state.saved.time, state.saved.wall};
  for (const auto& post_mortem : state.post_mortems) {
    auto fields = output::post_mortem_json(post_mortem);
    fields.update(output::identity_json(post_mortem.kill.target));
    section.post_mortems.push_back(output::json_text(fields));
  }
  return history::encode(section);
}

Result<AgentState> decode_agent_state(std::string_view bytes) {
  AgentSection section;
  if (!history::decode(bytes, section)) return fail("its agent section is damaged");
  try {
    AgentState state{.saved = {section.time, section.wall}};
    for (const auto& text : section.post_mortems) state.post_mortems.push_back(stored_post_mortem(json::parse(text)));
    return state;
  } catch (const json::exception& error) {
    return fail("its agent section is malformed ({})", error.what());
  }
}

}  // namespace memscout::daemon
