#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <map>
#include <set>
#include <utility>

#include "agent/base/text.h"
#include "agent/series/formats.h"
#include "agent/series/prometheus/matrix.h"
#include "agent/series/table/cells.h"
#include "agent/series/table/headings.h"

namespace memscout::series {
namespace {

/// An Input as a stream, which ends early if reading fails.
class InputBuffer : public std::streambuf {
 public:
  explicit InputBuffer(Input& input) : input_(input) {}
  std::optional<Error> error;

 private:
  int_type underflow() override {
    const auto piece = input_.next();
    if (!piece) error = piece.error();
    if (!piece || piece->empty()) return traits_type::eof();
    char* start = const_cast<char*>(piece->data());
    setg(start, start, start + piece->size());
    return traits_type::to_int_type(*start);
  }

  Input& input_;
};

/// As the agent would name it, where the labels allow.
std::string short_name(const Labels& labels) {
  if (labels.contains("target")) return labels.at("target");
  std::vector<std::string> parts{label_value(labels, "namespace"), label_value(labels, "pod"),
                                 label_value(labels, "container")};
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "/"));
}

/// Short names, with the labels that differ where several series share one; without a short name, all labels.
std::vector<std::string> name_series(const std::deque<LabelledSeries>& all) {
  std::map<std::string, std::vector<const Labels*>> namesakes;
  for (const auto& series : all) namesakes[short_name(series.labels)].push_back(&series.labels);
  std::vector<std::string> names;
  for (const auto& series : all) {
    auto name = short_name(series.labels);
    std::vector<std::string> shown;
    for (const auto& label : series.labels) {
      const auto differs = [&label](const Labels* other) { return label_value(*other, label.first) != label.second; };
      if (name.empty() ? label.first != "__name__" : std::ranges::any_of(namesakes[name], differs)) {
        shown.push_back(fmt::format("{}=\"{}\"", label.first, label.second));
      }
    }
    if (name.empty()) name = label_value(series.labels, "__name__");
    if (!shown.empty()) name += fmt::format("{{{}}}", fmt::join(shown, ","));
    names.push_back(name.empty() ? "value" : name);
  }
  return names;
}

/// Leaves the metrics that `wanted` names, or else those that could be memory in use.
Result<void> keep_memory_metrics(std::deque<LabelledSeries>& all, const std::vector<std::string>& wanted,
                                 std::vector<std::string>& notes) {
  std::set<std::string> left_out;
  std::erase_if(all, [&](const LabelledSeries& series) {
    const auto metric = label_value(series.labels, "__name__");
    const bool keep = wanted.empty() ? !metric.ends_with("_total") && could_be_memory_in_use(Heading(metric).measure())
                                     : metric.empty() || std::ranges::count(wanted, metric) > 0;
    if (!keep) left_out.insert(quote_cell(metric));
    return !keep;
  });
  if (all.empty()) {
    return fail("it has only {}; query memory in use, such as container_memory_rss, or name the metric with --column",
                fmt::join(left_out, ", "));
  }
  if (!left_out.empty() && wanted.empty()) {
    notes.push_back(fmt::format("left out {} as not memory in use (--column)", fmt::join(left_out, ", ")));
  }
  return {};
}

}  // namespace

Result<Recording> read_prometheus(Input& input, const ReadOptions& options) {
  InputBuffer buffer(input);
  std::istream stream(&buffer);
  auto matrix = read_matrix(stream);
  if (buffer.error) return tl::unexpected(*buffer.error);
  if (!matrix) return tl::unexpected(matrix.error());
  if (matrix->series.empty()) {
    if (matrix->result_type == "matrix") return fail("the query matched no series");
    if (matrix->result_type.empty())
      return fail(
          "its JSON is not the answer to a Prometheus range query; give that, CSV, or one object on each line, as from "
          "jq -c '.[]'");
    return fail("it is the answer to an instant query, with one value a series; use /api/v1/query_range");
  }

  Recording recording;
  for (const auto& warning : matrix->warnings) {
    recording.notes.push_back("Prometheus warns, so the answer may be partial: " + printable(warning));
  }
  if (auto kept = keep_memory_metrics(matrix->series, options.value_columns, recording.notes); !kept) {
    return tl::unexpected(kept.error());
  }
  auto names = name_series(matrix->series);
  for (auto& series : matrix->series) {
    auto unit = options.bytes_per_unit;
    if (!unit) unit = Heading(label_value(series.labels, "__name__")).bytes_per_unit();
    for (auto& point : series.points) point.bytes = std::min(point.bytes * unit.value_or(1), kMaxReadingBytes);
    recording.series.push_back({std::move(names[recording.series.size()]), std::move(series.points), unit.has_value()});
  }
  take_as_raw_bytes(recording);
  if (const auto count = matrix->missing_values; count > 0) {
    recording.notes.push_back(fmt::format("skipped {} reading{} without a value", count, count == 1 ? "" : "s"));
  }
  return recording;
}

}  // namespace memscout::series
