// The part of Reporter that saves what its judges know, and puts it back.

#include <string_view>
#include <utility>

#include "agent/daemon/agent_state.h"
#include "agent/daemon/reporter.h"
#include "agent/history/codec.h"

namespace memscout::daemon {

history::Sections Reporter::serialise(const Moment& now) const {
  return {{"agent", encode_agent_state(
                        {now, deaths_.all(), earlier_states_unknown_ ? nullptr : last_, endings_.all(), known_kills_})},
          {"leaks", leaks_.serialise()},
          {"node", node_.serialise()},
          {"findings", findings_.serialise()},
          {"spent_limits", history::encode(spent_limits_)}};
}

Result<Moment> Reporter::restore(const history::Sections& sections) {
  if (!sections.contains("agent") || !sections.contains("leaks")) return fail("it lacks a section");
  // Earlier versions wrote only those two, and an empty section is a fresh start.
  const auto section = [&](const char* name) {
    return sections.contains(name) ? std::string_view(sections.at(name)) : std::string_view();
  };
  auto state = decode_agent_state(section("agent"));
  if (!state) return tl::unexpected(state.error());
  const auto standing = state->standing ? state->standing : last_;
  auto findings = analysis::FindingJudge::restored(section("findings"), standing->targets);
  if (!findings) return tl::unexpected(findings.error());
  analysis::SpentLimits spent;
  if (!history::decode(section("spent_limits"), spent)) return fail("its record of limits is damaged");
  auto node = node_;
  if (auto restored = node.restore(section("node")); !restored) return tl::unexpected(restored.error());
  if (auto restored = leaks_.restore(section("leaks")); !restored) return tl::unexpected(restored.error());

  node_ = std::move(node);
  findings_ = std::move(*findings);
  spent_limits_ = std::move(spent);
  for (auto& post_mortem : state->post_mortems) deaths_.restore(state->saved.time, std::move(post_mortem));
  for (const auto& [target, endings] : state->endings) {
    for (const auto& ending : endings) endings_.remember(target, ending);
  }
  known_kills_ = std::move(state->known_kills);
  known_kills_are_restored_ = known_kills_.has_value();
  last_ = standing;
  earlier_states_unknown_ = !state->standing;
  return state->saved;
}

}  // namespace memscout::daemon
