#include "agent/series/table/headings.h"

#include <algorithm>

#include "agent/base/quantity.h"
#include "agent/series/table/cells.h"

namespace memscout::series {
namespace {

// Each list has a space before and after every word.
constexpr std::string_view kTimeWords =
    " time times timestamp stamp date datetime ts t epoch unix unixtime elapsed uptime when zeit datum fecha hora "
    "heure ";
constexpr std::string_view kMemoryWords =
    " memory mem rss vmrss pss uss vsz vms res resident heap anon swap wss working set used usage memusage size ";
constexpr std::string_view kMeasureWords =
    " % cpu cpus cpuperc memperc cores percent percentage perc pct ratio threads goroutines fds handles pids "
    "processes count restarts requests request limit limits quota net netio block blockio disk io i o rx tx latency "
    "capacity provisioned ";
constexpr std::string_view kCounterWords = " index row sample iteration step load unnamed ";
constexpr std::string_view kIdentifierWords = " pid tid id uid ip ";
constexpr std::string_view kNameWords =
    " name series metric label target pod container namespace service process command cmd comm app application job "
    "instance host hostname node workload cgroup field measurement ";
constexpr std::string_view kRemarkWords =
    " note notes remark remarks comment comments status state phase event message description level ";
constexpr std::string_view kFillerWords = " in of since start at total num number current value utc local mhz ";

bool list_has(std::string_view list, const std::string& word) {
  return list.find(" " + word + " ") != std::string_view::npos;
}

/// The unit at the end of a word such as "rsskb".
std::optional<double> unit_after_memory_word(const std::string& word) {
  for (std::size_t split = 3; split + 2 <= word.size(); ++split) {
    const auto unit = file_bytes_per_unit(word.substr(split));
    for (std::size_t start = 0; unit && start + 3 <= split; ++start) {
      if (list_has(kMemoryWords, word.substr(start, split - start))) return unit;
    }
  }
  return std::nullopt;
}

}  // namespace

Heading::Heading(std::string_view text) : text_(lower_case(trim(text.substr(0, std::min(text.find('{'), 200UL))))) {
  std::string word;
  for (const char c : text_ + " ") {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      word += c;
      continue;
    }
    if (word == "b" && !words_.empty() && words_.back().size() <= 2 && memscout::bytes_per_unit(words_.back() + word)) {
      words_.back() += std::exchange(word, {});  // "Mi B", from a tool that puts a space before each capital
    }
    if (!word.empty()) words_.push_back(std::exchange(word, {}));
    if (c == '%') words_.emplace_back("%");
  }
}

std::optional<double> Heading::bytes_per_unit() const {
  for (auto word = words_.rbegin(); word != words_.rend(); ++word) {
    if (const auto unit = unit_after_memory_word(*word)) return unit;
    const auto unit = file_bytes_per_unit(*word);
    if (!unit || *word == "mil" || *word == "bil") continue;
    const bool bracketed = text_.find("(" + *word + ")") != std::string::npos ||  //
                           text_.find("[" + *word + "]") != std::string::npos;
    // "shop-gb" and "replica b" are names.
    const bool in_a_name = word->size() == 1 || (text_.find("-" + *word) != std::string::npos && !mentions_memory());
    if (bracketed || (!in_a_name && (word == words_.rbegin() || mentions_memory() || word->size() > 2))) return unit;
  }
  return std::nullopt;
}

std::optional<double> Heading::seconds_per_unit() const {
  std::optional<double> last;
  for (const auto& word : words_) {
    for (const std::string_view prefix : {"", "timestamp", "time", "elapsed", "epoch", "uptime"}) {
      if (!word.starts_with(prefix) || word == "times" || word == "timestamps") continue;
      if (const auto unit = series::seconds_per_unit(word.substr(prefix.size()))) last = unit;
    }
  }
  return last;
}

bool Heading::any_word_of(std::string_view list) const {
  return std::ranges::any_of(words_, [list](const auto& word) { return list_has(list, word); });
}

bool Heading::only_words_of(std::string_view list) const {
  return any_word_of(list) && std::ranges::all_of(words_, [list](const auto& word) {
           return list_has(list, word) || list_has(kFillerWords, word) || list_has(kMemoryWords, word) || word == "0" ||
                  file_bytes_per_unit(word) || series::seconds_per_unit(word);
         });
}

bool Heading::mentions_time() const { return any_word_of(kTimeWords) || seconds_per_unit(); }
bool Heading::mentions_memory() const { return any_word_of(kMemoryWords); }
bool Heading::mentions_other_measure() const {
  return any_word_of(kMeasureWords) || any_word_of(kCounterWords) || mentions_time();
}

bool Heading::is_time() const {
  if (mentions_memory() || bytes_per_unit()) return false;
  return only_words_of(kTimeWords) || (words_.size() == 1 && words_[0].size() > 1 && seconds_per_unit());
}
bool Heading::is_date() const { return only_words_of(" date datetime datum fecha "); }
bool Heading::is_other_measure() const {
  const bool rate = text_.find("b/s") != std::string::npos && bytes_per_unit();
  return only_words_of(kMeasureWords) || is_identifier() || is_time() || rate;
}
bool Heading::is_identifier() const {
  return any_word_of(kIdentifierWords) && only_words_of(std::string(kIdentifierWords) + std::string(kNameWords));
}
bool Heading::is_name() const { return any_word_of(kNameWords); }
bool Heading::is_remark() const { return any_word_of(kRemarkWords); }
bool Heading::is_unit() const { return text_ == "unit" || text_ == "units"; }
bool Heading::is_plain_value() const {
  return words_.empty() || (words_.size() == 1 && (list_has(" value values y ", words_[0]) || bytes_per_unit() == 1));
}

}  // namespace memscout::series
