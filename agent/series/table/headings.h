#pragma once
// What a column's heading, or a metric's name, says about its numbers.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memscout::series {

enum class Measure {
  unknown,        ///< "value", or a name such as "cart".
  memory_in_use,  ///< "rss_kb", "usedMemory".
  other_memory,   ///< "cache", "MemAvailable", "VSZ": its growth is no leak.
  other,          ///< "cpu", "pid", "bytes_written", "memory limit".
};

constexpr bool could_be_memory_in_use(Measure measure) {
  return measure == Measure::unknown || measure == Measure::memory_in_use;
}

/// A workload's name in a heading, such as "redis-cache" or "quickstart-kb-7d9f", says nothing and is passed over.
class Heading {
 public:
  explicit Heading(std::string_view text);

  [[nodiscard]] Measure measure() const;
  /// From "rss_kb", "Memory (MiB)" or "heapMB".
  [[nodiscard]] std::optional<double> bytes_per_unit() const;
  /// From "time_ms" or "Elapsed (min)".
  [[nodiscard]] std::optional<double> seconds_per_unit() const;

  [[nodiscard]] bool mentions_time() const;
  [[nodiscard]] bool mentions_memory() const;
  [[nodiscard]] bool is_time() const;
  [[nodiscard]] bool is_date() const;
  [[nodiscard]] bool is_identifier() const;  ///< "pid", "container id".
  [[nodiscard]] bool is_name() const;        ///< "pod", "Series".
  [[nodiscard]] bool is_metric() const;      ///< "metric", "_field": its cells say what each row measures.
  [[nodiscard]] bool is_remark() const;      ///< "status", "Notes".
  [[nodiscard]] bool is_unit() const;
  [[nodiscard]] bool is_plain_value() const;  ///< "value", "bytes": it does not say whose.

 private:
  [[nodiscard]] bool any_word_of(std::string_view list) const;
  /// Some word is in `list`, and the others are in it too or say nothing by themselves.
  [[nodiscard]] bool only_words_of(std::string_view list) const;

  std::string text_;  ///< In lower case, without Prometheus labels.
  std::vector<std::string> words_;
  bool has_name_ = false;
};

}  // namespace memscout::series
