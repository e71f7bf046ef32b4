#include "agent/output/words/explanation.h"

#include <algorithm>
#include <utility>

#include "agent/output/words/tellers.h"

namespace memscout::output {

void Explanation::add(Topic topic, Paragraph paragraph) {
  if (paragraph.empty()) return;
  auto& paragraphs = paragraphs_[topic];
  paragraphs.push_back(topic == Topic::next_step && paragraphs.empty() ? "What next:" + paragraph
                                                                       : std::move(paragraph));
}

std::vector<Paragraph> Explanation::about(Topic topic) const {
  const auto found = paragraphs_.find(topic);
  return found == paragraphs_.end() ? std::vector<Paragraph>() : found->second;
}

std::vector<Paragraph> Explanation::all() const {
  std::vector<Paragraph> all;
  for (const auto& [topic, paragraphs] : paragraphs_) all.insert(all.end(), paragraphs.begin(), paragraphs.end());
  return all;
}

std::vector<Paragraph> Explanation::in_brief() const {
  std::vector<Paragraph> brief;
  bool has_more = false;
  const auto add_paragraph = [&](std::initializer_list<Topic> topics) {
    Paragraph joined;
    for (const auto topic : topics) {
      for (const auto& paragraph : about(topic)) {
        joined += paragraph.without_details();
        has_more = has_more || std::ranges::any_of(paragraph.pieces(), &Paragraph::Piece::is_detail);
      }
    }
    if (!joined.empty()) brief.push_back(std::move(joined));
  };
  add_paragraph({Topic::lead, Topic::verdict, Topic::finding, Topic::numa, Topic::unseen});
  add_paragraph({Topic::asked_for, Topic::post_mortem, Topic::piles, Topic::profile});
  add_paragraph({Topic::next_step});
  if (has_more && !brief.empty()) brief.back() += say("`--verbose` shows the evidence.");
  return brief;
}

Explanation explain(const Subject& subject) {
  Explanation explanation;
  for (const auto tell : kTellers) tell(subject, explanation);
  return explanation;
}

void tell_blind_spots(const Subject& subject, Explanation& explanation) {
  for (const auto& [what, why, remedy] : subject.target.blind_spots) {
    explanation.add(Topic::unseen, say("memscout cannot see {}: {}.", what, why) + Paragraph::with_code(remedy));
  }
}

void tell_all_clear(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target;
  if (!target.running() || !explanation.about(Topic::next_step).empty() || subject.just_profiled) return;
  const auto advise = [&explanation](const Paragraph& words) { explanation.add(Topic::next_step, words); };
  switch (standing_of(target, subject.report.time)) {
    case Standing::troubled:
    case Standing::partly_unseen:
      return;
    case Standing::holder_grows:
      return advise(
          "Nothing alerts, but its profile still shows growth. The profile goes on for a while, so ask again.");
    case Standing::too_early:
      return advise("Ask again in a few minutes.");
    case Standing::rising:
      return advise("Nothing alerts: it becomes suspect if that rise goes on.");
    case Standing::clear:
      return advise("Nothing needs doing.");
  }
}

}  // namespace memscout::output
