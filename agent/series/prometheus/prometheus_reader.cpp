#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "agent/base/text.h"
#include "agent/series/formats.h"
#include "agent/series/table/cells.h"
#include "agent/series/table/headings.h"

namespace memscout::series {
namespace {

using Labels = std::map<std::string, std::string>;

constexpr std::size_t kMostWarnings = 10;

struct LabelledSeries {
  Labels labels;
  std::deque<Point> points;
};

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

/// Collects every {"metric": {...}, "values": [[time, "value"], ...]}, however it is wrapped, without building the
/// tree.
class MatrixCollector : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::deque<LabelledSeries> series;
  std::size_t missing_values = 0;
  std::string result_type;
  std::vector<std::string> warnings;
  std::optional<Error> error;

  bool null() override { return scalar(std::nan("")); }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t value) override { return scalar(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override { return scalar(static_cast<double>(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return scalar(value); }
  bool binary(binary_t& /*value*/) override { return true; }

  bool string(string_t& text) override {
    if (in_pair()) {
      const auto number = parse_number(text);
      if (number && number->unit.empty()) return scalar(number->value);
      return is_missing(text) ? null() : stop(fail("{} in \"values\" is not a number", quote_cell(text)));
    }
    if (key_above(1) == "metric") current_.labels[path_.back()] = text;
    if (path_.size() == 2 && path_[0] == "warnings" && warnings.size() < kMostWarnings) warnings.push_back(text);
    if (key_above(0) == "resultType") result_type = text;
    if (path_.size() == 1 && path_[0] == "error") return stop(fail("it holds an error from Prometheus: {}", text));
    return true;
  }

  bool key(string_t& name) override {
    path_.back() = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return enter(""); }
  bool start_array(std::size_t /*size*/) override {
    pair_.clear();
    return enter("[]");
  }

  bool end_array() override {
    if (in_pair()) {
      if (pair_.size() != 2 || !(std::abs(seconds_by_magnitude(pair_[0])) < 1e11)) {
        return stop(fail("an entry of \"values\" is not [time, \"value\"]"));
      }
      if (pair_[1] >= 0 && pair_[1] < kMaxReadingBytes) {
        current_.points.push_back({seconds_by_magnitude(pair_[0]), pair_[1]});
      } else {
        ++missing_values;
      }
      if (auto size = check_size(series.size() + 1, ++readings_); !size) return stop(tl::unexpected(size.error()));
    }
    path_.pop_back();
    if (key_above(0) == "values") series_depth_ = path_.size();
    return true;
  }

  bool end_object() override {
    if (path_.size() == series_depth_) {
      series.push_back(std::exchange(current_, {}));
      series_depth_ = 0;
      if (auto size = check_size(series.size(), readings_); !size) return stop(tl::unexpected(size.error()));
    }
    path_.pop_back();
    return true;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                   const nlohmann::json::exception& cause) override {
    const std::string_view what = cause.what();  // "[json.exception.parse_error.101] parse error at line 1, ..."
    return stop(fail("it is not valid JSON: {}", what.substr(what.find(' ') + 1, 200)));
  }

 private:
  [[nodiscard]] std::string_view key_above(std::size_t levels) const {
    return levels < path_.size() ? std::string_view(path_[path_.size() - 1 - levels]) : std::string_view();
  }
  [[nodiscard]] bool in_pair() const {
    return key_above(2) == "values" && key_above(1) == "[]" && key_above(0) == "[]";
  }

  bool enter(const char* key) {
    path_.emplace_back(key);
    return path_.size() < 32 || stop(fail("its JSON is nested too deeply for an answer from Prometheus"));
  }
  bool scalar(double value) {
    if (in_pair() && pair_.size() < 3) pair_.push_back(value);
    return true;
  }
  bool stop(const tl::unexpected<Error>& failure) {
    error = failure.value();
    return false;
  }

  std::vector<std::string> path_;  ///< The current key of each open object, and "[]" for each open array.
  std::size_t series_depth_ = 0;   ///< Of the open object that has had its "values".
  LabelledSeries current_;
  std::vector<double> pair_;
  std::size_t readings_ = 0;
};

std::string label_value(const Labels& labels, const std::string& name) {
  const auto found = labels.find(name);
  return found == labels.end() ? "" : found->second;
}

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
  MatrixCollector collector;
  do {  // several answers may follow one another
    nlohmann::json::sax_parse(stream, &collector, nlohmann::json::input_format_t::json, /*strict=*/false,
                              /*ignore_comments=*/true);
  } while (!collector.error && (stream >> std::ws).peek() != EOF);
  if (const auto& error = buffer.error ? buffer.error : collector.error) return tl::unexpected(*error);
  if (collector.series.empty()) {
    if (collector.result_type == "matrix") return fail("the query matched no series");
    if (collector.result_type.empty())
      return fail(
          "its JSON is not the answer to a Prometheus range query; give that, CSV, or one object on each line, as from "
          "jq -c '.[]'");
    return fail("it is the answer to an instant query, with one value a series; use /api/v1/query_range");
  }

  Recording recording;
  for (const auto& warning : collector.warnings) {
    recording.notes.push_back("Prometheus warns, so the answer may be partial: " + printable(warning));
  }
  if (auto kept = keep_memory_metrics(collector.series, options.value_columns, recording.notes); !kept) {
    return tl::unexpected(kept.error());
  }
  auto names = name_series(collector.series);
  for (auto& series : collector.series) {
    auto unit = options.bytes_per_unit;
    if (!unit) unit = Heading(label_value(series.labels, "__name__")).bytes_per_unit();
    for (auto& point : series.points) point.bytes = std::min(point.bytes * unit.value_or(1), kMaxReadingBytes);
    recording.series.push_back({std::move(names[recording.series.size()]), std::move(series.points), unit.has_value()});
  }
  take_as_raw_bytes(recording);
  if (const auto count = collector.missing_values; count > 0) {
    recording.notes.push_back(fmt::format("skipped {} reading{} without a value", count, count == 1 ? "" : "s"));
  }
  return recording;
}

}  // namespace memscout::series
