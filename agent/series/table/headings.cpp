#include "agent/series/table/headings.h"

#include <algorithm>
#include <array>

#include "agent/base/quantity.h"
#include "agent/series/table/cells.h"

namespace memscout::series {
namespace {

constexpr std::size_t kLongestHeading = 200;

// Each list has a space before and after every word.
constexpr std::string_view kTimeWords =
    " time times timestamp stamp date datetime ts t epoch unix unixtime elapsed uptime when zeit datum fecha hora "
    "heure ";
constexpr std::string_view kMemoryWords =
    " memory mem ram rss vmrss maxrss pss uss res resident heap anon swap wss working workingset memusage memused "
    "footprint speicher memoria ";
/// These mean memory only where nothing else is named: "used", but not "disk used" or "queue size".
constexpr std::string_view kAmountWords = " used usage size set real private inuse ";
constexpr std::string_view kOtherMemoryWords =
    " cache cached buff buffer buffers available avail free idle released virtual virt vsz vms vsize vmsize vmpeak "
    "vmdata committed reserved inactive ";
constexpr std::string_view kOtherWords =
    " % cpu cpus cpuperc memperc cores percent percentage perc pct ratio threads goroutines fds handles pids "
    "processes count counter restarts requests request limit limits quota net network netio block blockio disk io rx "
    "tx "
    "read reads write writes written sent received transmit receive faults failures errors latency duration seconds "
    "ms capacity provisioned index row sample iteration step unnamed ";
constexpr std::string_view kIdentifierWords = " pid ppid tid id uid ip ";
constexpr std::string_view kNameWords =
    " name names series metric label target pod container namespace service process command cmd comm app application "
    "job "
    "instance host hostname node workload cgroup field measurement ";
constexpr std::string_view kRemarkWords =
    " note notes remark remarks comment comments status state phase event message description level ";
constexpr std::string_view kFillerWords = " in of since start at total num number current value utc local mhz ";
/// "Memory without cache" is memory in use.
constexpr std::string_view kLeavingOutWords = " without wo no non excl excluding minus less ";

bool list_has(std::string_view list, const std::string& word) {
  return list.find(" " + word + " ") != std::string_view::npos;
}

bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

/// The words of "usedMemory_MiB (%)" are used, memory, mib and %.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : text) {
    const bool in_word = is_lower_or_digit(c) || is_upper(c);
    const bool continues = is_upper(before) || (is_lower_or_digit(before) && !is_upper(c));
    if ((in_word && !continues) || c == '%') words.emplace_back();
    if (in_word || c == '%') words.back() += lower_case({&c, 1});
    before = c;
  }
  // That parts "MiB", "kB" and "w/o" too, and so do tools that put a space before each capital.
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto joined = words[i - 1] + words[i];
    if (joined != "wo" && (words[i - 1].size() > 2 || !words[i].starts_with('b') || !bytes_per_unit(joined))) continue;
    words[i - 1] = joined;
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return words;
}

/// The unit at the end of a word such as "rsskb".
std::optional<double> unit_after_memory_word(const std::string& word) {
  for (std::size_t split = 3; split + 2 <= word.size(); ++split) {
    const auto unit = bytes_per_unit(word.substr(split), SizeUnits::tools);
    for (std::size_t start = 0; unit && start + 3 <= split; ++start) {
      const auto stem = word.substr(start, split - start);
      if (list_has(kMemoryWords, stem) || list_has(kAmountWords, stem)) return unit;
    }
  }
  return std::nullopt;
}

bool is_known_word(const std::string& word) {
  constexpr std::array kLists{kTimeWords,   kMemoryWords,     kAmountWords, kOtherMemoryWords, kOtherWords,
                              kFillerWords, kIdentifierWords, kNameWords,   kLeavingOutWords};
  return std::ranges::any_of(kLists, [&](auto list) { return list_has(list, word); }) || word.size() == 1 ||
         bytes_per_unit(word) || seconds_per_unit(word);
}

/// Names of workloads are joined by dashes and slashes. So are some headings, such as "rss-mb" and "buff/cache", but
/// those have no word of their own.
bool is_workload_name(std::string_view token) {
  const bool joined = token.find_first_of("-/") != std::string_view::npos;
  return joined && !std::ranges::all_of(words_of(token), is_known_word);
}

}  // namespace

Heading::Heading(std::string_view text) {
  text = trim(text.substr(0, std::min(text.find('{'), kLongestHeading)));
  text_ = lower_case(text);
  text = text.substr(0, text_.find(" / limit"));  // its cells are "12MiB / 2GiB"
  std::string kept;
  while (!text.empty()) {
    const auto token = text.substr(0, text.find_first_of(" _:,([", 1));
    text.remove_prefix(token.size());
    const bool name = is_workload_name(token);
    has_name_ |= name;
    kept += name ? " " : token;
  }
  words_ = words_of(kept);
}

Measure Heading::measure() const {
  const bool rate = text_.find("b/s") != std::string::npos && bytes_per_unit();
  const bool duration = any_word_of(" time elapsed uptime timestamp ");
  if (any_word_of(kOtherWords) || is_identifier() || is_time() || duration || rate) return Measure::other;
  // "MemTotal" is all there is and "TotalAlloc" a counter, but "total_rss" and "total used" are sums of what is in use.
  const bool whole = any_word_of(" total ") && !any_word_of(" rss pss uss resident anon used usage working ");
  if (whole || (any_word_of(kOtherMemoryWords) && !any_word_of(kLeavingOutWords))) return Measure::other_memory;
  return mentions_memory() ? Measure::memory_in_use : Measure::unknown;
}

std::optional<double> Heading::bytes_per_unit() const {
  for (auto word = words_.rbegin(); word != words_.rend(); ++word) {
    if (const auto unit = unit_after_memory_word(*word)) return unit;
    const auto unit = memscout::bytes_per_unit(*word, SizeUnits::tools);
    if (!unit) continue;
    const bool bracketed = text_.find("(" + *word + ")") != std::string::npos ||  //
                           text_.find("[" + *word + "]") != std::string::npos;
    const bool placed_as_unit = word == words_.rbegin() || mentions_memory() || word->size() > 2;
    if (bracketed || (word->size() > 1 && placed_as_unit)) return unit;  // "replica b" is a name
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
  return !has_name_ && any_word_of(list) && std::ranges::all_of(words_, [list](const auto& word) {
    return list_has(list, word) || list_has(kFillerWords, word) || word == "0" || memscout::bytes_per_unit(word) ||
           series::seconds_per_unit(word);
  });
}

bool Heading::mentions_time() const { return any_word_of(kTimeWords) || seconds_per_unit(); }

bool Heading::mentions_memory() const {
  return any_word_of(kMemoryWords) || only_words_of(kAmountWords) ||
         std::ranges::any_of(words_, [](const auto& word) { return unit_after_memory_word(word).has_value(); });
}

bool Heading::is_time() const {
  if (mentions_memory() || bytes_per_unit()) return false;
  return only_words_of(kTimeWords) || (words_.size() == 1 && words_[0].size() > 1 && seconds_per_unit());
}

bool Heading::is_date() const { return only_words_of(" date datetime datum fecha "); }

bool Heading::is_identifier() const {
  return any_word_of(kIdentifierWords) && only_words_of(std::string(kIdentifierWords) + std::string(kNameWords));
}

bool Heading::is_name() const { return any_word_of(kNameWords); }
bool Heading::is_metric() const { return any_word_of(" metric field counter ") || text_ == "__name__"; }
bool Heading::is_remark() const { return any_word_of(kRemarkWords); }
bool Heading::is_unit() const { return text_ == "unit" || text_ == "units"; }

bool Heading::is_plain_value() const {
  if (has_name_) return false;
  return words_.empty() || (words_.size() == 1 && (list_has(" value values y ", words_[0]) || bytes_per_unit() == 1));
}

}  // namespace memscout::series
