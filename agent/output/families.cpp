#include "agent/output/families.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <sstream>

namespace memscout::output {

std::vector<Families::Series>& Families::series_of(const Metric& metric) {
  auto family = std::ranges::lower_bound(families_, metric.name, {}, [](const Family& f) { return f.metric.name; });
  if (family == families_.end() || family->metric.name != metric.name) family = families_.insert(family, {metric, {}});
  return family->series;
}

void Families::add(const Metric& metric, Labels labels, double value) {
  series_of(metric).push_back({nullptr, std::move(labels), value});
}

void Families::add(const Metric& metric, const TargetIdentity& target, Labels labels, double value) {
  series_of(metric).push_back({&target, std::move(labels), value});
}

std::string Families::serialize() const {
  std::ostringstream text;
  // The library's form of a series is several times the size of ours, so only one family is in it at a time.
  std::vector<prometheus::MetricFamily> one(1);
  auto& out = one.front();
  for (const auto& [metric, all_series] : families_) {
    out.name = "memscout_" + std::string(metric.name);
    out.help = metric.help;
    out.type = metric.name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    out.metric.resize(all_series.size());
    auto row = out.metric.begin();
    for (const auto& [target, labels, value] : all_series) {
      row->label.clear();
      if (target != nullptr) row->label.push_back({"target", target->name});
      if (target != nullptr && target->pod) {
        row->label.push_back({"namespace", target->pod->pod_namespace});
        row->label.push_back({"pod", target->pod->pod});
        row->label.push_back({"container", target->pod->container});
      }
      for (const auto& [name, content] : labels) row->label.push_back({std::string(name), content});
      row->counter.value = row->gauge.value = value;
      ++row;
    }
    prometheus::TextSerializer().Serialize(text, one);
  }
  return std::move(text).str();
}

}  // namespace memscout::output
