#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "memscout/sample.h"

namespace memscout::output {

/// A metric's name, less the "memscout_" that all share, and its help. One that ends in "_total" is a counter.
struct Metric {
  std::string_view name;
  std::string_view help;
};

using Labels = std::vector<std::pair<std::string_view, std::string>>;

/// Gathers the series of one scrape, in any order. Label values must be `printable` already.
///
/// It writes the text itself: going through prometheus-cpp's serializer took a third of the agent's CPU time.
class Families {
 public:
  /// A series about the node or the agent.
  void add(const Metric& metric, const Labels& labels, double value) { add_series(metric, nullptr, labels, value); }

  /// A series about a target, with the labels that name it.
  void add(const Metric& metric, const TargetIdentity& target, const Labels& labels, double value) {
    add_series(metric, &target, labels, value);
  }

  /// The same for a reading that may be absent, in which case there is no series.
  template <typename Number>
  void add(const Metric& metric, const TargetIdentity& target, const Labels& labels,
           const std::optional<Number>& value) {
    if (value) add(metric, target, labels, static_cast<double>(*value));
  }

  /// Prometheus's text format, with the families sorted by name.
  [[nodiscard]] std::string serialize() const;

 private:
  void add_series(const Metric& metric, const TargetIdentity* target, const Labels& labels, double value);

  std::map<std::string_view, std::string> families_;
};

}  // namespace memscout::output
