#pragma once

// A target's report in plain words: the verdict, its evidence, and what to do next.

#include <map>
#include <vector>

#include "agent/output/words/paragraph.h"
#include "memscout/report.h"

namespace memscout::output {

/// What a paragraph is about. A terminal shows them in this order, and a page sets its charts and tables between.
enum class Topic {
  asked_for,  ///< A profile that the reader has waited for.
  lead,       ///< What is more urgent than any verdict.
  verdict,
  finding,  ///< Something else that is wrong.
  unseen,   ///< What could be going wrong without our knowing.
  post_mortem,
  piles,  ///< Which descriptors, mappings or mounts they are.
  profile,
  numa,
  next_step,
};

/// What is explained, and on what occasion.
struct Subject {
  const TargetReport& target;
  const Report& report;        ///< Only what a TargetAnswer carries of it is sure to be there.
  bool just_profiled = false;  ///< The reader asked for `target.profile`, and has waited for it.
  bool saved = false;          ///< It is read from a file, away from the agent.
};

class Explanation {
 public:
  /// An empty paragraph is left out.
  void add(Topic topic, Paragraph paragraph);

  [[nodiscard]] std::vector<Paragraph> about(Topic topic) const;
  [[nodiscard]] std::vector<Paragraph> all() const;
  /// Three paragraphs at most, without their details: what is wrong and how long is left, the cause, and what to do.
  [[nodiscard]] std::vector<Paragraph> in_brief() const;

 private:
  std::map<Topic, std::vector<Paragraph>> paragraphs_;
};

/// Asks every teller of tellers.h.
Explanation explain(const Subject& subject);

}  // namespace memscout::output
