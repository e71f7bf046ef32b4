#include "agent/daemon/agent_state.h"

#include "agent/history/codec.h"
#include "agent/output/json/model_json.h"

namespace memscout::daemon {
namespace {

/// Post-mortems, findings and endings are stored as the JSON that the API gives for each, so the two cannot drift
/// apart.
using Documents = std::vector<std::string>;

template <typename T>
Documents documents_of(const std::vector<T>& values) {
  Documents documents;
  documents.reserve(values.size());
  for (const auto& value : values) documents.push_back(output::write_json(value));
  return documents;
}

/// Leaves out those that it cannot read, such as a later version's kind of finding. They are not worth the history that
/// would be set aside with them.
template <typename T>
std::vector<T> readable_among(const Documents& documents) {
  std::vector<T> values;
  for (const auto& text : documents) {
    if (auto value = output::read_json<T>(text)) values.push_back(std::move(*value));
  }
  return values;
}

struct StandingStates {
  std::map<std::string, ByResource<State>> targets;
  ByResource<State> node;
  WallTime time{};
  std::map<std::string, Documents> findings;

  static void fields(auto& codec, auto& self) {
    codec(1, self.targets);
    codec(2, self.node);
    codec(3, self.time);
    codec(4, self.findings);
  }
};

StandingStates states_in(const Report& report) {
  StandingStates states{.time = report.time};
  for (const auto& target : report.targets) {
    const auto& name = target.sample.identity.name;
    for (const auto& [resource, verdict] : target.verdicts) states.targets[name][resource] = verdict.state;
    if (!target.findings.empty()) states.findings[name] = documents_of(target.findings);
  }
  for (const auto& [resource, verdict] : report.node_itself.verdicts) states.node[resource] = verdict.state;
  return states;
}

/// Its targets count as gone, since nothing is known of their present instances.
Report report_with(const StandingStates& states) {
  Report report{.time = states.time};
  for (const auto& [name, by_resource] : states.targets) {
    auto& target = report.targets.emplace_back(TargetReport{.sample = {.identity = {.name = name}}, .gone = true});
    for (const auto& [resource, state] : by_resource) target.verdicts[resource].state = state;
    if (states.findings.contains(name)) target.findings = readable_among<Finding>(states.findings.at(name));
  }
  for (const auto& [resource, state] : states.node) report.node_itself.verdicts[resource].state = state;
  return report;
}

/// As stored.
struct AgentSection {
  Time time{};
  WallTime wall{};
  Documents post_mortems;
  std::optional<StandingStates> standing;
  std::map<std::string, Documents> endings;

  static void fields(auto& codec, auto& self) {
    codec(1, self.time);
    codec(2, self.wall);
    codec(3, self.post_mortems);
    codec(4, self.standing);
    codec(5, self.endings);
  }
};

}  // namespace

std::string encode_agent_state(const AgentState& state) {
  AgentSection section{state.saved.time, state.saved.wall, documents_of(state.post_mortems)};
  if (state.standing) section.standing = states_in(*state.standing);
  for (const auto& [target, endings] : state.endings) section.endings[target] = documents_of(endings);
  return history::encode(section);
}

Result<AgentState> decode_agent_state(std::string_view bytes) {
  AgentSection section;
  if (!history::decode(bytes, section)) return fail("its agent section is damaged");
  AgentState state{.saved = {section.time, section.wall}};
  for (const auto& text : section.post_mortems) {
    auto post_mortem = output::read_json<PostMortem>(text);
    if (!post_mortem) return fail("its agent section is malformed ({})", post_mortem.error().message);
    state.post_mortems.push_back(std::move(*post_mortem));
  }
  if (section.standing) state.standing = std::make_shared<Report>(report_with(*section.standing));
  for (const auto& [target, endings] : section.endings) state.endings[target] = readable_among<Ending>(endings);
  return state;
}

}  // namespace memscout::daemon
