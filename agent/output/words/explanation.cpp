#include "agent/output/words/explanation.h"

#include <algorithm>
#include <array>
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
  const auto* memory = verdict_on(target.verdicts, Resource::memory);
  if (memory == nullptr || !target.running() || !target.numa.reasons().empty()) return;
  const auto told = [&explanation](Topic topic) { return !explanation.about(topic).empty(); };
  if (std::ranges::any_of(std::array{Topic::lead, Topic::finding, Topic::unseen, Topic::next_step}, told)) return;
  explanation.add(Topic::next_step,
                  memory->state == State::learning ? "Ask again in a few minutes." : "Nothing needs doing.");
}

}  // namespace memscout::output
