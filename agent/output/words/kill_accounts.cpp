#include "agent/output/words/kill_accounts.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/words/memory_words.h"

namespace memscout::output {

Paragraph accounts_words(const PostMortem& post_mortem) {
  if (!post_mortem.accounts) return {};
  const auto& [anon, shared, kernel, neighbours, unseen] = *post_mortem.accounts;
  const auto& tmpfs = post_mortem.tmpfs;
  const auto tables = post_mortem.kill.victim ? post_mortem.kill.victim->page_tables : 0;
  const auto shared_words =
      tmpfs ? "shared memory, with the files in the tmpfs " + tmpfs->path : "shared memory and tmpfs files";
  const auto words = say(
      "The limit was taken up by {}.",
      list_of_sizes({{anon, "anonymous memory"},
                     {shared, shared_words},
                     {kernel, tables > kernel / 2 ? "the kernel's memory, mostly page tables" : "the kernel's memory"},
                     {neighbours, "what its pod's other containers hold"},
                     {unseen, "memory that no reading saw"}}));
  // Where its own anonymous memory took the limit, this only repeats what the kill has said.
  return post_mortem.took_much(shared + kernel + neighbours + unseen) ? words : Paragraph::detail(words);
}

const Finding* heap_that_could_not_fit(const PostMortem& post_mortem) {
  const auto found = std::ranges::find_if(post_mortem.findings, [](const Finding& finding) {
    const auto* tight = std::get_if<NoHeadroom>(&finding.figures);
    return tight != nullptr && tight->heap_maximum;
  });
  const auto* heap = verdict_on(post_mortem.verdicts, Resource::heap);
  const auto* memory = verdict_on(post_mortem.verdicts, Resource::memory);
  const auto leaks = [](const Verdict* verdict) { return verdict != nullptr && verdict->state == State::leaking; };
  return post_mortem.oom_killed && found != post_mortem.findings.end() && !leaks(heap) && !leaks(memory) ? &*found
                                                                                                         : nullptr;
}

Paragraph advice_from_accounts(const PostMortem& post_mortem) {
  if (!post_mortem.accounts) return {};
  const auto& accounts = *post_mortem.accounts;
  if (post_mortem.was_filled_by_kernel()) {
    const auto& victim = post_mortem.kill.victim;
    return victim && victim->page_tables > accounts.kernel / 2
               ? "Page tables filled the limit. Look for very many mappings, for a large one that is touched sparsely, "
                 "or for "
                 "many processes that each map the same large memory."
               : "The kernel's memory filled the limit. Look for sockets or pipes whose data nobody reads, and for "
                 "descriptors that pile up.";
  }
  if (post_mortem.was_filled_by_tmpfs()) {
    return say(
        "Delete what has piled up in {}, and find what writes there. Those files outlast the container and count "
        "against the limit, so each restart is killed sooner.",
        post_mortem.tmpfs->path);
  }
  if (accounts.neighbours > accounts.anon + accounts.shared)
    return say("Its pod's other containers held more than it did: see them in `memscout top`.");
  return {};
}

}  // namespace memscout::output
