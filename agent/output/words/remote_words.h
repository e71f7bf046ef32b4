#pragma once

// `remote` in plain words: how much is where, and a remedy for each cause.

#include "agent/output/words/paragraph.h"
#include "memscout/numa.h"

namespace memscout::output {

Advice remote_advice(const TargetNuma& target, const RemoteMemory& remote);

/// "batch takes up most of it, with 3.0 GiB of page cache." Empty if nobody does.
Paragraph filler_words(const TargetNuma& target, const std::optional<NodeFiller>& filler);

}  // namespace memscout::output
