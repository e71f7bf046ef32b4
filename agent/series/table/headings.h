#pragma once

// What a column's heading says about the column.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memscout::series {

class Heading {
 public:
  explicit Heading(std::string_view text);

  /// From "rss_kb", "Memory (MiB)" or "heapMB".
  [[nodiscard]] std::optional<double> bytes_per_unit() const;
  /// From "time_ms" or "Elapsed (min)".
  [[nodiscard]] std::optional<double> seconds_per_unit() const;

  [[nodiscard]] bool mentions_time() const;
  [[nodiscard]] bool mentions_memory() const;
  [[nodiscard]] bool mentions_other_measure() const;

  // These go by the whole heading, since in a table of many series it may be a name such as "rate-limit".
  [[nodiscard]] bool is_time() const;
  [[nodiscard]] bool is_date() const;
  [[nodiscard]] bool is_other_measure() const;  ///< "cpu_percent", "threads", "memory limit".
  [[nodiscard]] bool is_identifier() const;     ///< "pid", "container id".
  [[nodiscard]] bool is_name() const;           ///< "pod", "Series".
  [[nodiscard]] bool is_remark() const;         ///< "status", "Notes".
  [[nodiscard]] bool is_unit() const;
  [[nodiscard]] bool is_plain_value() const;  ///< "value", "bytes": it does not say whose.

 private:
  [[nodiscard]] bool any_word_of(std::string_view list) const;
  /// Some word is in `list`, and the others are in it too or say nothing by themselves.
  [[nodiscard]] bool only_words_of(std::string_view list) const;

  std::string text_;  ///< In lower case, without Prometheus labels.
  std::vector<std::string> words_;
};

}  // namespace memscout::series
