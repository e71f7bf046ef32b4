#pragma once

#include <prometheus/client_metric.h>
#include <prometheus/collectable.h>

#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "memscout/sample.h"

namespace memscout::output {

/// A metric's name, less the "memscout_" that all share, and its help. One that ends in "_total" is a counter.
/// Each is a constant, and outlives every scrape.
struct Metric {
  std::string_view name;
  std::string_view help;
};

/// The value is `printable` already.
struct Label {
  std::string_view name;
  std::string_view value;
};

/// Write these in the call that takes them: they own nothing.
using Labels = std::initializer_list<Label>;

/// The metric families, kept from one scrape to the next.
///
/// prometheus-cpp's serializer is slow, and most series are as they were a scrape ago. So each series keeps its line,
/// and only those that are new or have another value are collected and serialised.
class Families final : public prometheus::Collectable {
 public:
  /// A series about the node or the agent.
  void add(const Metric& metric, Labels labels, double value) { add_series(metric, node_, labels, value); }

  /// A series about a target, with the labels that name it.
  void add(const Metric& metric, const TargetIdentity& target, Labels labels, double value) {
    add_series(metric, subject_for(target), labels, value);
  }

  /// The same for a reading that may be absent, in which case there is no series.
  template <typename Number>
  void add(const Metric& metric, const TargetIdentity& target, Labels labels, const std::optional<Number>& value) {
    if (value) add(metric, target, labels, static_cast<double>(*value));
  }

  /// The series that the last scrape did not have, or had with another value, and that are not yet serialised.
  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;

  /// Ends a scrape: all that was added since the last, in Prometheus's text format, with families sorted by name.
  [[nodiscard]] std::string finish_scrape();

 private:
  using OwnedLabels = std::vector<prometheus::ClientMetric::Label>;
  struct Family;

  struct Series {
    const Metric* metric = nullptr;
    Family* family = nullptr;
    std::size_t labels_hash = 0;  ///< The labels themselves would take more room than the line.
    double value = 0;
    std::string line;
  };

  /// A target, or the node. Its series come in the same order in every scrape, so they are matched by position.
  struct Subject {
    OwnedLabels labels;
    std::vector<Series> series;
    std::size_t added = 0;  ///< In this scrape.
  };

  struct Place {
    Subject* subject;
    std::size_t position;

    [[nodiscard]] Series& series() const { return subject->series[position]; }
  };

  struct Change {
    Place place;
    OwnedLabels labels;  ///< Without the subject's.
  };

  struct Family {
    std::string_view help;
    std::string heading;  ///< Its HELP and TYPE lines.
    std::vector<Place> added;
    std::vector<Change> changed;  ///< Not yet serialised.
  };

  Subject& subject_for(const TargetIdentity& target);
  void add_series(const Metric& metric, Subject& subject, Labels labels, double value);
  void serialise_changes();

  std::map<std::string_view, Family> families_;
  Subject node_;
  std::unordered_map<std::string, Subject> targets_;
  Subject* last_target_ = nullptr;
  std::size_t changes_waiting_ = 0;
};

}  // namespace memscout::output
