#include "agent/daemon/agent_state.h"

#include "agent/history/codec.h"
#include "agent/output/json/model_json.h"

namespace memscout::daemon {
namespace {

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

}  // namespace

std::string encode_agent_state(const AgentState& state) {
  AgentSection section{state.saved.time, state.saved.wall};
  for (const auto& post_mortem : state.post_mortems) section.post_mortems.push_back(output::write_json(post_mortem));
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
  return state;
}

}  // namespace memscout::daemon
