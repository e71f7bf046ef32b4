#include "agent/output/metrics/families.h"

#include <fmt/compile.h>

#include <algorithm>

namespace memscout::output {
namespace {

void append_label(std::string& text, std::string_view name, std::string_view value) {
  if (text.back() != '{') text += ',';
  text.append(name).append("=\"");
  // A printable value has no line break, which leaves two characters to escape.
  for (const auto* rest = value.begin(); rest != value.end();) {
    const auto* special = std::find_if(rest, value.end(), [](char letter) { return letter == '"' || letter == '\\'; });
    text.append(rest, special);
    rest = special;
    if (rest != value.end()) text += {'\\', *rest++};
  }
  text += '"';
}

}  // namespace

void Families::add_series(const Metric& metric, const TargetIdentity* target, const Labels& labels, double value) {
  auto& text = families_[metric.name];
  if (text.empty()) {
    text = fmt::format("# HELP memscout_{0} {1}\n# TYPE memscout_{0} {2}\n", metric.name, metric.help,
                       metric.name.ends_with("_total") ? "counter" : "gauge");
  }
  text.append("memscout_").append(metric.name);
  if (target != nullptr || !labels.empty()) {
    text += '{';
    if (target != nullptr) append_label(text, "target", target->name);
    if (target != nullptr && target->pod) {
      append_label(text, "namespace", target->pod->pod_namespace);
      append_label(text, "pod", target->pod->pod);
      append_label(text, "container", target->pod->container);
    }
    for (const auto& [name, content] : labels) append_label(text, name, content);
    text += '}';
  }
  fmt::format_to(std::back_inserter(text), FMT_COMPILE(" {}\n"), value);
}

std::string Families::serialize() const {
  std::size_t size = 0;
  for (const auto& [name, text] : families_) size += text.size();
  std::string all;
  all.reserve(size);
  for (const auto& [name, text] : families_) all += text;
  return all;
}

}  // namespace memscout::output
