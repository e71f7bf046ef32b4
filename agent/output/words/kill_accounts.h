#pragma once

// What took up the limit at an OOM kill, and what follows from that.

#include "agent/output/words/paragraph.h"
#include "memscout/report.h"

namespace memscout::output {

Paragraph accounts_words(const PostMortem& post_mortem);

/// Empty unless something other than the target's own anonymous memory took much of the limit.
Paragraph advice_from_accounts(const PostMortem& post_mortem);

/// The finding that the heap's maximum was too large, if that and no leak is why it was killed. Otherwise null.
const Finding* heap_that_could_not_fit(const PostMortem& post_mortem);

}  // namespace memscout::output
