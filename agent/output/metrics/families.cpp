#include "agent/output/metrics/families.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <utility>

namespace memscout::output {
namespace {

using LibraryLabels = std::vector<prometheus::ClientMetric::Label>;

/// In the library's form a series takes most of a KiB, and in a first scrape all of them have changed.
constexpr std::size_t kMostChangesWaiting = 256;

LibraryLabels copy_of(Labels labels) {
  LibraryLabels copy;
  copy.reserve(labels.size());
  for (const auto& [name, value] : labels) copy.push_back({std::string(name), std::string(value)});
  return copy;
}

std::size_t hash_of(Labels labels) {
  constexpr std::size_t kOddMultiplier = 31;  // so that their order counts
  const std::hash<std::string_view> hash;
  std::size_t sum = 0;
  for (const auto& [name, value] : labels) sum = (sum * kOddMultiplier + hash(name)) * kOddMultiplier + hash(value);
  return sum;
}

/// Makes `kept` equal to `labels`, and returns whether it had to change.
bool update_labels(LibraryLabels& kept, Labels labels) {
  const auto same = [](const auto& a, const Label& b) { return a.name == b.name && a.value == b.value; };
  if (std::ranges::equal(kept, labels, same)) return false;
  kept = copy_of(labels);
  return true;
}

/// Removes and returns the first line, with its end.
std::string_view take_whole_line(std::string_view& text) {
  const auto line = text.substr(0, text.find('\n') + 1);
  text.remove_prefix(line.size());
  return line;
}

}  // namespace

Families::Subject& Families::subject_for(const TargetIdentity& target) {
  if (last_target_ != nullptr && last_target_->labels.front().value == target.name) return *last_target_;
  auto& subject = targets_[target.name];
  last_target_ = &subject;
  if (subject.added > 0) return subject;
  const auto& pod = target.pod;
  const bool renamed = pod ? update_labels(subject.labels, {{"target", target.name},
                                                            {"namespace", pod->pod_namespace},
                                                            {"pod", pod->pod},
                                                            {"container", pod->container}})
                           : update_labels(subject.labels, {{"target", target.name}});
  if (renamed) subject.series.clear();
  return subject;
}

void Families::add_series(const Metric& metric, Subject& subject, Labels labels, double value) {
  const Place place{&subject, subject.added++};
  if (place.position == subject.series.size()) subject.series.emplace_back();
  auto& series = place.series();
  const auto labels_hash = hash_of(labels);
  bool changed = std::exchange(series.labels_hash, labels_hash) != labels_hash;
  changed |= std::exchange(series.value, value) != value;
  if (std::exchange(series.metric, &metric) != &metric) {
    series.family = &families_.try_emplace(metric.name, Family{.help = metric.help}).first->second;
    changed = true;
  }
  series.family->added.push_back(place);
  if (!changed) return;
  series.family->changed.push_back({place, copy_of(labels)});
  if (++changes_waiting_ == kMostChangesWaiting) serialise_changes();
}

std::vector<prometheus::MetricFamily> Families::Collect() const {
  std::vector<prometheus::MetricFamily> collected;
  for (const auto& [name, family] : families_) {
    if (family.changed.empty()) continue;
    const bool counter = name.ends_with("_total");
    collected.push_back({"memscout_" + std::string(name), std::string(family.help),
                         counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge});
    collected.back().metric.reserve(family.changed.size());
    for (const auto& [place, labels] : family.changed) {
      auto& metric = collected.back().metric.emplace_back();
      metric.label.reserve(place.subject->labels.size() + labels.size());
      metric.label.insert(metric.label.end(), place.subject->labels.begin(), place.subject->labels.end());
      metric.label.insert(metric.label.end(), labels.begin(), labels.end());
      (counter ? metric.counter.value : metric.gauge.value) = place.series().value;
    }
  }
  return collected;
}

void Families::serialise_changes() {
  const auto text = prometheus::TextSerializer().Serialize(Collect());
  std::string_view rest = text;
  // In the order of Collect: each family's comments, then a line for each series.
  for (auto& [name, family] : families_) {
    if (family.changed.empty()) continue;
    family.heading.clear();
    while (rest.starts_with('#')) family.heading += take_whole_line(rest);
    // A fresh string, since one that is assigned to doubles its room when a number gains a digit.
    for (const auto& change : family.changed) change.place.series().line = std::string(take_whole_line(rest));
    family.changed.clear();
  }
  changes_waiting_ = 0;
}

std::string Families::finish_scrape() {
  serialise_changes();
  std::size_t size = 0;
  for (const auto& [name, family] : families_) {
    size += family.heading.size();
    for (const auto& place : family.added) size += place.series().line.size();
  }
  std::string text;
  text.reserve(size);
  for (auto& [name, family] : families_) {
    if (!family.added.empty()) text += family.heading;
    for (const auto& place : family.added) text += place.series().line;
    family.added.clear();
  }

  const auto keep_added = [](Subject& subject) {
    subject.series.resize(std::exchange(subject.added, 0));
    subject.series.shrink_to_fit();
  };
  keep_added(node_);
  for (auto& [name, subject] : targets_) keep_added(subject);
  std::erase_if(targets_, [](const auto& named) { return named.second.series.empty(); });
  last_target_ = nullptr;
  return text;
}

}  // namespace memscout::output
