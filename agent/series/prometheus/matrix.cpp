#include "agent/series/prometheus/matrix.h"

#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>
#include <utility>

#include "agent/series/formats.h"
#include "agent/series/table/cells.h"

namespace memscout::series {
namespace {

/// Collects every {"metric": {...}, "values": [[time, "value"], ...]}, however it is wrapped, without building the
/// tree.
class MatrixCollector : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::optional<Error> error;

  Result<Matrix> result() && {
    if (error) return tl::unexpected(*error);
    return std::move(matrix_);
  }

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
    if (path_.size() == 2 && path_[0] == "warnings" && matrix_.warnings.size() < kMostWarnings)
      matrix_.warnings.push_back(text);
    if (key_above(0) == "resultType") matrix_.result_type = text;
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
        ++matrix_.missing_values;
      }
      if (auto size = check_size(matrix_.series.size() + 1, ++readings_); !size)
        return stop(tl::unexpected(size.error()));
    }
    path_.pop_back();
    if (key_above(0) == "values") series_depth_ = path_.size();
    return true;
  }

  bool end_object() override {
    if (path_.size() == series_depth_) {
      matrix_.series.push_back(std::exchange(current_, {}));
      series_depth_ = 0;
      if (auto size = check_size(matrix_.series.size(), readings_); !size) return stop(tl::unexpected(size.error()));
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

  Matrix matrix_;
  std::vector<std::string> path_;  ///< The current key of each open object, and "[]" for each open array.
  std::size_t series_depth_ = 0;   ///< Of the open object that has had its "values".
  LabelledSeries current_;
  std::vector<double> pair_;
  std::size_t readings_ = 0;
};

}  // namespace

std::string label_value(const Labels& labels, const std::string& name) {
  const auto found = labels.find(name);
  return found == labels.end() ? "" : found->second;
}

Result<Matrix> read_matrix(std::istream& stream) {
  MatrixCollector collector;
  do {
    nlohmann::json::sax_parse(stream, &collector, nlohmann::json::input_format_t::json, /*strict=*/false,
                              /*ignore_comments=*/true);
  } while (!collector.error && (stream >> std::ws).peek() != EOF);
  return std::move(collector).result();
}

Result<Matrix> read_matrix(std::string_view answer) {
  MatrixCollector collector;
  nlohmann::json::sax_parse(answer, &collector);
  return std::move(collector).result();
}

}  // namespace memscout::series
