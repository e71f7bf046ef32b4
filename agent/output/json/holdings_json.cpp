#include "agent/output/json/model_json.h"
#include "agent/output/words/pile_words.h"

namespace memscout::output {

void describe(Fields& fields, Pile& pile) {
  fields.derived("what", pile_words(pile.name));
  fields("kind", pile.name.kind);
  fields.unless_empty("type", pile.name.type);
  fields.unless_empty("state", pile.name.state);
  fields.unless_empty("path", pile.name.path);
  fields("local_port", pile.name.local_port);
  fields("remote_port", pile.name.remote_port);
  fields("amount", pile.amount);
  fields("growth", pile.growth);
}

void describe(Fields& fields, Piles& piles) {
  fields("pid", piles.pid);
  fields.unless_empty("command", piles.command);
  fields("duration_seconds", piles.duration);
  fields("amount", piles.amount);
  fields("growth", piles.growth);
  fields("largest", piles.largest);
}

void describe(Fields& fields, NodeReport& node) {
  fields("held", node.held);
  fields("charges_known", node.charges_known);
  fields("verdicts", node.verdicts);
  fields.unless_empty("piles", node.piles);
  fields.unless_empty("blind_spots", node.blind_spots);
  if (node.verdicts.empty()) return;
  const auto [resource, verdict] = worst_verdict(node.verdicts);
  fields.derived("resource", resource);
  fields.derived("state", verdict->state);
}

}  // namespace memscout::output
