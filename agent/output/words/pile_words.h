#pragma once

// What piles up, in plain words, for a target and for the node.

#include <string>

#include "agent/output/words/paragraph.h"
#include "memscout/holdings.h"

namespace memscout::output {

/// "TCP sockets in CLOSE_WAIT on local port 8080".
std::string pile_words(const PileName& name);

/// The piles that have grown most; until one has, the largest. Empty if `all` has none for the resource.
Paragraph piles_paragraph(const ByResource<Piles>& all, Resource resource);

/// The usual cause of the pile that has grown most, if one stands out.
Paragraph piles_advice(const ByResource<Piles>& all, Resource resource);

/// "620" or "33 MiB".
std::string pile_amount(Resource resource, double amount);

}  // namespace memscout::output
