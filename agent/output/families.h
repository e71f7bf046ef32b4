#pragma once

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
class Families {
 public:
  /// A series about the node or the agent.
  void add(const Metric& metric, Labels labels, double value);

  /// A series about a target, with the labels that name it. `target` must outlive this object.
  void add(const Metric& metric, const TargetIdentity& target, Labels labels, double value);

  /// The same for a reading that may be absent, in which case there is no series.
  template <typename Number>
  void add(const Metric& metric, const TargetIdentity& target, Labels labels, const std::optional<Number>& value) {
    if (value) add(metric, target, std::move(labels), static_cast<double>(*value));
  }

  /// Prometheus's text format, with the families sorted by name.
  [[nodiscard]] std::string serialize() const;

 private:
  struct Series {
    const TargetIdentity* target;
    Labels labels;
    double value;
  };
  struct Family {
    Metric metric;
    std::vector<Series> series;
  };

  std::vector<Series>& series_of(const Metric& metric);

  std::vector<Family> families_;
};

}  // namespace memscout::output
