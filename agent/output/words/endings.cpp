// How a target's earlier instances ended.

#include "agent/output/words/endings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/words/tellers.h"

namespace memscout::output {

std::string ending_words(const Ending& ending) {
  if (ending.exit_code) return fmt::format("exited with code {}", *ending.exit_code);
  if (!ending.signal) return "ended";
  const char* name = ::sigabbrev_np(*ending.signal);
  return name != nullptr ? fmt::format("was ended by SIG{}", name)
                         : fmt::format("was ended by signal {}", *ending.signal);
}

void tell_endings(const Subject& subject, Explanation& explanation) {
  const auto& post_mortem = subject.target.post_mortem;
  std::vector<std::string> told;
  for (const auto& ending : subject.target.endings | std::views::reverse) {
    if (post_mortem && post_mortem->ending && post_mortem->ending->time == ending.time) continue;
    const auto ago = std::max(subject.report.time - ending.time, Seconds::zero());
    told.push_back(fmt::format("{} {} ago", ending_words(ending), format_duration(ago)));
  }
  if (told.empty()) return;
  const auto words = say("Recent {}: its main process {}.", subject.target.running() ? "restarts" : "ends",
                         fmt::to_string(fmt::join(told, ", and ")));
  explanation.add(Topic::post_mortem, post_mortem ? Paragraph::detail(words) : words);
  // An OutOfMemoryError in a burst, or a leak too quick to be judged, looks like any other crash.
  if (!post_mortem && subject.target.endings.back().failed() && explanation.about(Topic::next_step).empty()) {
    explanation.add(Topic::next_step,
                    say("No leak was seen before that end, and memscout cannot see its cause. Read the last lines of "
                        "that instance's log, as with `kubectl logs --previous` or `journalctl -u`."));
  }
}

}  // namespace memscout::output
