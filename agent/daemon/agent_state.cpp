#include "agent/daemon/agent_state.h"

#include "agent/history/codec.h"
#include "agent/output/json/model_json.h"

namespace memscout::daemon {
namespace {

struct StandingStates {
  std::map<std::string, ByResource<State>> targets;
  ByResource<State> node;
  WallTime time{};

  static void fields(auto& codec, auto& self) {
    codec(1, self.targets);
    codec(2, self.node);
    codec(3, self.time);
  }
};

StandingStates states_in(const Report& report) {
  StandingStates states{.time = report.time};
  for (const auto& target : report.targets) {
    for (const auto& [resource, verdict] : target.verdicts)
      states.targets[target.sample.identity.name][resource] = verdict.state;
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
  }
  for (const auto& [resource, state] : states.node) report.node_itself.verdicts[resource].state = state;
  return report;
}

/// As stored. Each post-mortem is the JSON that the API gives for it, so the two cannot drift apart.
struct AgentSection {
  Time time{};
  WallTime wall{};
  std::vector<std::string> post_mortems;
  std::optional<StandingStates> standing;

  static void fields(auto& codec, auto& self) {
    codec(1, self.time);
    codec(2, self.wall);
    codec(3, self.post_mortems);
    codec(4, self.standing);
  }
};

}  // namespace

std::string encode_agent_state(const AgentState& state) {
  AgentSection section{state.saved.time, state.saved.wall};
  for (const auto& post_mortem : state.post_mortems) section.post_mortems.push_back(output::write_json(post_mortem));
  if (state.standing) section.standing = states_in(*state.standing);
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
  return state;
}

}  // namespace memscout::daemon
